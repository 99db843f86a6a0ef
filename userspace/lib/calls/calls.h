/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From the decoder's steps to calls and returns.  A walker keeps a call stack for
 * each task in a stream, and gives a callback each entry to a function and each exit.
 */
#ifndef PTSNAP_CALLS_CALLS_H
#define PTSNAP_CALLS_CALLS_H

#include "calls/stack.h"
#include "decode/flow.h"

/*
 * Decode @stream from the PSB at @offset to its end, and call @take for each entry and exit.
 * The calls come in order, but on any thread, while others decode.
 */
void calls_decode(struct recording *recording, const struct stream *stream, size_t offset,
		  call_fn take, void *context);

/* A caller that wants the steps too, or the stack at the end, drives a walker itself. */
struct walker;

struct walker *walker_create(const struct recording *recording, const struct stream *stream,
			     call_fn take, void *context);
void walker_destroy(struct walker *walker);

/* Give @walker the next step, which is in @batch.  It needs the detail FLOW_CALLS, or more. */
void walker_take(struct walker *walker, const struct flow_batch *batch,
		 const struct flow_step *step);

/* Give it all the steps in @batch.  This is a flow_batch_fn. */
void walker_take_batch(void *walker, const struct flow_batch *batch);

/* Returns the running task's stack, or NULL before the first instruction. */
const struct stack *walker_stack(const struct walker *walker);

/*
 * Returns where the running task is, as the frame that an interrupt or system call
 * at that place would push.  The frame is zero if the place is not known, as in a gap.
 */
struct frame walker_interrupt_frame(const struct walker *walker);

#endif
