/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_CALLS_CALLS_H
#define PTSNAP_CALLS_CALLS_H

#include "calls/stack.h"
#include "decode/flow.h"

/* The calls and returns of a stream, from the PSB at @offset to its end. */
void calls_decode(struct recording *recording, const struct stream *stream, size_t offset,
		  call_fn take, void *context);

/* The same for a caller that wants the steps too, or the stack at the end. */
struct walker;

struct walker *walker_create(const struct recording *recording, const struct stream *stream,
			     call_fn take, void *context);
void walker_destroy(struct walker *walker);

/* A flow_fn. */
void walker_take(void *walker, const struct flow_step *step);

/* The running task's; NULL before the first instruction. */
const struct stack *walker_stack(const struct walker *walker);

/* Where it is: the frame that an interrupt would make.  Its @resume is 0 after a gap. */
struct frame walker_place(const struct walker *walker);

#endif
