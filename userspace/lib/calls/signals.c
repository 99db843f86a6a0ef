// SPDX-License-Identifier: GPL-2.0
/*
 * Recognising signals.  A trace has no packet for one: the task enters the kernel,
 * and comes back somewhere else.  If that is the start of a function, the function
 * is taken for a signal handler.
 */
#include "calls/stack.h"

/*
 * Is @address where a task that entered the kernel by @entry would normally go on?
 * That includes the instruction after an INT, and a system call's own instruction,
 * if the call is restarted.
 */
static bool resumes_at(const struct frame *entry, u64 address)
{
	if (entry->asynchronous && !entry->suspended.branch)
		return address - entry->resume <= MAX_INT_SIZE;
	return address == entry->resume || (!entry->asynchronous && address == entry->site);
}

/* The task goes on in the middle of another function, so keep only the frames up to that one. */
static void resume_elsewhere(struct stack *stack, const struct function *function)
{
	if (!stack_unwind_to(stack, function, stack_floor(stack)))
		stack_restart(stack, function);
	stack_mark_uncertain(stack);
}

struct pending_branch signals_resume(struct stack *stack, const struct frame *entry, u64 address,
				     const struct function *function)
{
	size_t depth = stack_innermost_call(stack);
	struct frame signal = *entry;

	if (resumes_at(entry, address))
		return entry->suspended;

	/* The system call was sigreturn.  It may lead straight into another handler. */
	if (depth && stack->frames.items[depth - 1].in_sigreturn &&
	    stack->frames.items[depth - 1].function.start == stack_top(stack)->start) {
		signal = stack->frames.items[depth - 1];
		stack_unwind(stack, depth - 1);
		if (resumes_at(&signal, address))
			return signal.suspended;
	}

	/*
	 * The middle of a function is no handler.  It is an rseq abort, the return
	 * from the vDSO's system call, or a place that a handler put in its saved
	 * context.
	 */
	if (!function_has_inside(function, address)) {
		signal.kind = FRAME_SIGNAL;
		signal.in_sigreturn = false;
		signal.setjmp_return = 0;
		stack_push(stack, &signal, function);
	} else if (function->start != stack_top(stack)->start) {
		resume_elsewhere(stack, function);
	}
	return (struct pending_branch){};
}
