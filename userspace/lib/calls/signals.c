// SPDX-License-Identifier: GPL-2.0
/*
 * Coming back from the kernel.  A trace does not show signals: a task just goes
 * on somewhere other than where it was.
 */
#include "calls/signals.h"

/* An interrupted system call may start again. */
static bool goes_on_at(const struct frame *entry, u64 address)
{
	if (entry->asynchronous && !entry->suspended.branch)
		return address - entry->resume <= MAX_INT_SIZE;
	return address == entry->resume || (!entry->asynchronous && address == entry->site);
}

static void go_on_elsewhere(struct stack *stack, const struct function *function)
{
	if (!stack_resume(stack, function, stack_floor(stack)))
		stack_restart(stack, function);
	stack_doubt(stack);
}

struct pending_branch signals_resume(struct stack *stack, const struct frame *entry, u64 address,
				     const struct function *function)
{
	size_t depth = stack_innermost_call(stack);
	struct frame signal = *entry;

	if (goes_on_at(entry, address))
		return entry->suspended;

	/* After sigreturn, which may lead straight to another handler. */
	if (depth && stack->frames.items[depth - 1].returning &&
	    stack->frames.items[depth - 1].function.start == stack_top(stack)->start) {
		signal = stack->frames.items[depth - 1];
		stack_unwind(stack, depth - 1);
		if (goes_on_at(&signal, address))
			return signal.suspended;
	}

	/* Within a function it is rseq, the vDSO's system call, or a handler's doing. */
	if (!function_has_inside(function, address)) {
		signal.kind = FRAME_SIGNAL;
		signal.returning = false;
		signal.landing = 0;
		stack_push(stack, &signal, function);
	} else if (function->start != stack_top(stack)->start) {
		go_on_elsewhere(stack, function);
	}
	return (struct pending_branch){};
}
