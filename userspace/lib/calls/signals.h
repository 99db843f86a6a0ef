/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_CALLS_SIGNALS_H
#define PTSNAP_CALLS_SIGNALS_H

#include "calls/stack.h"

/*
 * The kernel has let a task go on at @address, after taking it as @entry says.
 * Returns the branch that was then under way, if it now goes on.
 */
struct pending_branch signals_resume(struct stack *stack, const struct frame *entry, u64 address,
				     const struct function *function);

#endif
