// SPDX-License-Identifier: GPL-2.0
#include "decode/step_queue.h"

/* In bytes. */
#define MAX_UNCONFIRMED (UINT64_C(8) << 20)

static struct queue_place place_of(const struct flow_batch *batch)
{
	return (struct queue_place){ batch->steps.count, batch->blocks.count };
}

static size_t size_at(struct queue_place place)
{
	return place.steps * sizeof(struct flow_step) + place.blocks * sizeof(struct block *);
}

void queue_open(struct step_queue *queue, struct flow_batch *batch, size_t batch_size)
{
	queue->batch = batch;
	queue->batch_size = batch_size;
	queue->confirmed = place_of(batch);
	queue->first_block = batch->blocks.count;
}

static inline struct flow_step *push_step(struct step_queue *queue, enum flow_kind kind)
{
	struct flow_step *step = array_extend(&queue->batch->steps);

	*step = (struct flow_step){ kind, .tid = queue->position->tid, queue->position->tsc };
	return step;
}

void queue_end_blocks(struct step_queue *queue)
{
	struct flow_step *step;

	if (!queue->count)
		return;
	step = push_step(queue, FLOW_BLOCKS);
	step->count = queue->count;
	step->first = queue->first_block;
	step->length = queue->batch->blocks.count - queue->first_block;
	queue->first_block = queue->batch->blocks.count;
	queue->count = 0;
	queue->has_run = true;
}

struct flow_step *queue_add(struct step_queue *queue, enum flow_kind kind)
{
	queue_end_blocks(queue);
	queue->has_run |= kind == FLOW_BLOCK;
	return push_step(queue, kind);
}

void queue_grow(struct step_queue *queue, size_t count)
{
	struct flow_batch *batch = queue->batch;

	batch->blocks.capacity = 2 * (batch->blocks.count + count);
	batch->blocks.items = must(
		reallocarray(batch->blocks.items, batch->blocks.capacity, sizeof(struct block *)));
}

struct queue_place queue_end(struct step_queue *queue)
{
	queue_end_blocks(queue);
	return place_of(queue->batch);
}

void queue_drop(struct step_queue *queue, struct queue_place place)
{
	if (place.steps < queue->confirmed.steps)
		place = queue->confirmed;
	queue->batch->steps.count = place.steps;
	queue->batch->blocks.count = queue->first_block = place.blocks;
	queue->count = 0;
}

void queue_flush(struct step_queue *queue)
{
	if (queue_end(queue).steps)
		queue->take(queue->context, queue->batch);
	flow_batch_empty(queue->batch);
	queue_open(queue, queue->batch, queue->batch_size);
}

void queue_confirm(struct step_queue *queue)
{
	queue->confirmed = queue_end(queue);
	if (size_at(queue->confirmed) >= queue->batch_size)
		queue_flush(queue);
}

void queue_bound(struct step_queue *queue)
{
	if (size_at(place_of(queue->batch)) - size_at(queue->confirmed) >= MAX_UNCONFIRMED)
		queue_confirm(queue);
}
