/* SPDX-License-Identifier: GPL-2.0 */
/* Stepping from a function to its caller, by a file's unwind table. */
#ifndef PTSNAP_BINARY_UNWIND_H
#define PTSNAP_BINARY_UNWIND_H

#include "base/memory.h"
#include "binary/binary.h"

/* The general registers, in the order of their encoding. */
enum {
	REGISTER_AX,
	REGISTER_CX,
	REGISTER_DX,
	REGISTER_BX,
	REGISTER_SP,
	REGISTER_BP,
	REGISTER_SI,
	REGISTER_DI,
	NR_REGISTERS = 16,
};

/* A function's registers.  In a caller, only those that calls preserve mean anything. */
struct unwind_state {
	struct memory *memory;
	bool is_32bit;
	u64 ip;
	u64 registers[NR_REGISTERS];
};

enum unwind_result {
	UNWIND_CALLER, /* the state is now the caller's, and its ip is a return address */
	UNWIND_INTERRUPTED, /* the state is now that which a signal or an interrupt saved */
	UNWIND_OUTERMOST, /* the function has no caller */
	UNWIND_NO_RULE, /* the table says nothing of this place; the state is unchanged */
	UNWIND_FAILED, /* the dump lacks the stack, or the rule makes no sense */
};

/* Read a word of the size that @state's mode has. */
static inline bool unwind_read(const struct unwind_state *state, u64 address, u64 *word)
{
	*word = 0;
	return memory_read(state->memory, address, word,
			   state->is_32bit ? sizeof(u32) : sizeof(u64));
}

/*
 * Make @state that of the caller.  @offset is where in @binary the function has got to.  Call
 * binary_symbols() first, since the table may be in the debug file.
 */
enum unwind_result unwind_step(struct binaries *binaries, struct binary *binary, u64 offset,
			       struct unwind_state *state);

#endif
