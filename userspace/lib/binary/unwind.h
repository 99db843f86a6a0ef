/* SPDX-License-Identifier: GPL-2.0 */
/* Stepping from a function to its caller, by a file's unwind table. */
#ifndef PTSNAP_BINARY_UNWIND_H
#define PTSNAP_BINARY_UNWIND_H

#include <libelf.h>

#include "base/memory.h"

/* The registers of x86-64 that compilers use to find a caller. */
struct unwind_state {
	u64 ip, sp, bp;
};

/*
 * Make @state that of the caller.  @offset is where in @elf the function has got to.  Returns
 * false if the table has no plain rule for that place, or @memory lacks the stack.
 */
bool unwind_step(Elf *elf, u64 offset, struct memory *memory, struct unwind_state *state);

#endif
