/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_CALLS_STACK_SWITCH_H
#define PTSNAP_CALLS_STACK_SWITCH_H

#include "calls/stack.h"

/* Take a return or an indirect jump that follows a load of the stack pointer. */
void stack_switch(struct stack *stack, const struct pending_branch *from, u64 address,
		  const struct function *function);

#endif
