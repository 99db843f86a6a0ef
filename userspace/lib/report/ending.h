/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_REPORT_ENDING_H
#define PTSNAP_REPORT_ENDING_H

#include "report/report.h"

/*
 * A task's stack where its trace ends.  Depth 0 is the base function, and each
 * depth has a link: the frame that was entered from it, or for the innermost, @tip.
 */
struct ending {
	struct recording *recording;
	const struct stream *stream;
	const struct stack *stack;
	struct frame tip; /* its @resume is 0 if the trace ends in a gap */
	struct image *image;
	int bits;
	const struct thread_state *thread; /* or NULL */
};

static inline size_t ending_depth(const struct ending *ending)
{
	return ending->stack->frames.count;
}

static inline const struct frame *ending_link(const struct ending *ending, size_t depth)
{
	return depth < ending_depth(ending) ? &ending->stack->frames.items[depth] : &ending->tip;
}

static inline const char *ending_name(const struct ending *ending, size_t depth)
{
	return stack_function(ending->stack, depth)->name ?: "";
}

/* The instruction at which the function at @depth was left. */
static inline struct place ending_place(const struct ending *ending, size_t depth)
{
	return (struct place){ ending_link(ending, depth)->site,
			       *stack_function(ending->stack, depth) };
}

static inline struct place ending_look_up(const struct ending *ending, u64 address)
{
	return (struct place){ address, image_function(ending->image, address) };
}

#endif
