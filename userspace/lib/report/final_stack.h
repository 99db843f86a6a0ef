/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A task's stack where its trace ends, and the conclusions that are drawn from it.
 *
 * Depths are as in calls/stack.h.  A frame records the place in its parent from
 * which it was entered.  So the place that the function at some depth has reached
 * is in its callee's frame, and that of the innermost function is in @end_frame.
 */
#ifndef PTSNAP_REPORT_FINAL_STACK_H
#define PTSNAP_REPORT_FINAL_STACK_H

#include "report/report.h"

struct final_stack {
	struct recording *recording;
	const struct stream *stream;
	const struct stack *stack;
	struct frame end_frame; /* from walker_interrupt_frame(); zero if the trace ends in a gap */
	struct image *image;
	int bits; /* the execution mode of the last block */
	u32 signal; /* that ended the stack, or 0 */
	const struct thread_state *thread; /* the saved registers, or NULL */
};

/* The depth of the innermost function. */
static inline size_t final_stack_depth(const struct final_stack *final)
{
	return final->stack->frames.count;
}

/* The frame that was entered from the function at @depth, by a call or in any other way. */
static inline const struct frame *final_stack_callee(const struct final_stack *final, size_t depth)
{
	return depth < final_stack_depth(final) ? &final->stack->frames.items[depth] :
						  &final->end_frame;
}

/* The name of the function at @depth, or "" if it has none. */
static inline const char *final_stack_name(const struct final_stack *final, size_t depth)
{
	return stack_function(final->stack, depth)->name ?: "";
}

/* The instruction that the function at @depth has reached. */
static inline struct place final_stack_place(const struct final_stack *final, size_t depth)
{
	return (struct place){ final_stack_callee(final, depth)->site,
			       *stack_function(final->stack, depth) };
}

static inline struct place final_stack_look_up(const struct final_stack *final, u64 address)
{
	return (struct place){ address, image_function(final->image, address) };
}

#endif
