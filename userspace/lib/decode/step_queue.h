/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The batch that a decoder is filling.  A damaged packet or changed code sends the decoder
 * the wrong way some time before that shows, so steps can be dropped until they are
 * confirmed, and only confirmed steps are handed on.
 */
#ifndef PTSNAP_DECODE_STEP_QUEUE_H
#define PTSNAP_DECODE_STEP_QUEUE_H

#include "decode/batch.h"

/* A place in the queue. */
struct queue_place {
	size_t steps;
	size_t blocks;
};

struct step_queue {
	const struct position *position; /* gives each step its time and task */
	struct flow_batch *batch;
	size_t batch_size; /* the batch goes to @take once it has this many bytes */
	flow_batch_fn take;
	void *context;

	struct queue_place confirmed;
	/* The FLOW_BLOCKS step in progress has the batch's blocks from this one on. */
	size_t first_block;
	u64 count;
	bool has_run; /* an instruction was added since the decoder cleared this */
};

/* Add to the end of @batch from now on. */
void queue_open(struct step_queue *queue, struct flow_batch *batch, size_t batch_size);

/* End the FLOW_BLOCKS step in progress.  This must be done before the position moves. */
void queue_end_blocks(struct step_queue *queue);

/* Add a step of @kind.  The result is valid until the next call of any function here. */
struct flow_step *queue_add(struct step_queue *queue, enum flow_kind kind);

void queue_grow(struct step_queue *queue, size_t count);

/*
 * Make room for @count more blocks in the step in progress.  The caller appends them to the
 * batch, and adds their instructions to queue->count.
 */
static inline void queue_reserve(struct step_queue *queue, size_t count)
{
	if (queue->batch->blocks.capacity - queue->batch->blocks.count < count)
		queue_grow(queue, count);
}

struct queue_place queue_end(struct step_queue *queue);

/* Drop the steps after @place, except any that are confirmed. */
void queue_drop(struct step_queue *queue, struct queue_place place);
void queue_confirm(struct step_queue *queue);

/* Confirm the steps if there are very many.  It bounds the memory if PSBs are rare. */
void queue_bound(struct step_queue *queue);

/* Confirm the steps, and hand the batch on however small it is. */
void queue_flush(struct step_queue *queue);

#endif
