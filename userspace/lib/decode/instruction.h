/* SPDX-License-Identifier: GPL-2.0 */
/* What following a trace needs to know of an x86 instruction, which its opcode alone tells. */
#ifndef PTSNAP_DECODE_INSTRUCTION_H
#define PTSNAP_DECODE_INSTRUCTION_H

#include "base/bytes.h"

#define MAX_INSTRUCTION_SIZE 15

/* How execution leaves an instruction.  The order matters: some code compares them. */
enum branch {
	BRANCH_NONE, /* it runs on into the next one */
	BRANCH_CONDITIONAL,
	BRANCH_JUMP,
	BRANCH_CALL,
	BRANCH_RETURN,
	BRANCH_FAR_CALL, /* syscall, int */
	BRANCH_FAR_RETURN, /* iret, sysret, eretu */
};

enum stack_effect {
	STACK_UNTOUCHED,
	STACK_WRITTEN, /* it pushes or stores the word at the top */
	STACK_MOVED, /* it pops, or adds to or subtracts from the stack pointer */
	STACK_RESTORED, /* it sets the stack pointer as an epilogue does: by LEA, or from RBP */
	STACK_LOADED, /* it sets the stack pointer in another way */
};

struct instruction {
	u64 next; /* a direct branch's target; for anything else, the next instruction */
	u8 length; /* 0 if the bytes are cut short, or no opcode */
	u8 branch; /* an enum branch */
	u8 stack_effect; /* an enum stack_effect */
	bool is_direct; /* a branch, conditional or not, whose target is relative to it */
	bool is_far; /* a branch that may change the code segment or the privilege level */
};

/*
 * Decode the instruction that starts @code.  @bits is the execution mode: 16, 32 or 64.
 * Operands are not checked, so an instruction that no processor has yet may get a length.
 */
struct instruction instruction_decode(struct bytes code, u64 address, int bits);

#endif
