/* SPDX-License-Identifier: GPL-2.0 */
/* The registers and the stack memory that a dump has for the task of a final stack. */
#ifndef PTSNAP_REPORT_SAVED_STATE_H
#define PTSNAP_REPORT_SAVED_STATE_H

#include "report/final_stack.h"

#define DIRECT_CALL_SIZE 5

/* The registers at the moment that an instruction was interrupted. */
struct saved_registers {
	u64 registers[16]; /* in the order of their encoding: rax, rcx, rdx, rbx, rsp, ... */
	bool faulted; /* the instruction itself caused the interruption */
};

/*
 * Find the registers for the instruction at @address: the thread's own, or those in a
 * frame that a signal or exception left on its stack.  Returns false if there are none.
 */
bool saved_find_registers(const struct final_stack *final, u64 address,
			  struct saved_registers *saved);

/* Read a word, of the size that the task's mode has.  Returns false if the dump lacks it. */
bool saved_read_word(const struct final_stack *final, u64 address, u64 *word);

enum presence {
	PRESENCE_UNKNOWN, /* the stack could not be searched to its top */
	PRESENCE_FOUND,
	PRESENCE_MISSING,
};

/* Is @word on the stack, at or above the saved stack pointer? */
enum presence saved_on_stack(const struct final_stack *final, u64 word);

/*
 * Returns the stack pointer before a kernel's call that never returned, as that of panic(), by
 * searching the stack; or 0.  final->thread must not be NULL.
 */
u64 saved_find_last_call(const struct final_stack *final, u64 return_address);

#endif
