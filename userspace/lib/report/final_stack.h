/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_REPORT_FINAL_STACK_H
#define PTSNAP_REPORT_FINAL_STACK_H

#include "report/report.h"

/*
 * A task's stack where its trace ends.  Depth 0 is the base function, and each
 * depth has a link: the frame that was entered from it, or for the innermost, @tip.
 */
struct final_stack {
	struct recording *recording;
	const struct stream *stream;
	const struct stack *stack;
	struct frame tip; /* its @resume is 0 if the trace ends in a gap */
	struct image *image;
	int bits;
	const struct thread_state *thread; /* or NULL */
};

static inline size_t final_stack_depth(const struct final_stack *final)
{
	return final->stack->frames.count;
}

static inline const struct frame *final_stack_link(const struct final_stack *final, size_t depth)
{
	return depth < final_stack_depth(final) ? &final->stack->frames.items[depth] : &final->tip;
}

static inline const char *final_stack_name(const struct final_stack *final, size_t depth)
{
	return stack_function(final->stack, depth)->name ?: "";
}

/* The instruction at which the function at @depth was left. */
static inline struct place final_stack_place(const struct final_stack *final, size_t depth)
{
	return (struct place){ final_stack_link(final, depth)->site,
			       *stack_function(final->stack, depth) };
}

static inline struct place final_stack_look_up(const struct final_stack *final, u64 address)
{
	return (struct place){ address, image_function(final->image, address) };
}

#endif
