/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_DECODE_CONTEXTS_H
#define PTSNAP_DECODE_CONTEXTS_H

#include "decode/stack.h"

/* Take a return or an indirect jump that follows a load of the stack pointer. */
void contexts_switch(struct stack *stack, const struct departure *from, u64 address,
		     const struct function *function);

#endif
