/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_DECODE_SIGNALS_H
#define PTSNAP_DECODE_SIGNALS_H

#include "decode/stack.h"

/*
 * The kernel has let a task go on at @address, after taking it as @entry says.
 * Returns the branch that was then under way, if it now goes on.
 */
struct departure signals_resume(struct stack *stack, const struct frame *entry, u64 address,
				const struct function *function);

#endif
