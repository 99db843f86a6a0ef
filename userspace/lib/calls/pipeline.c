// SPDX-License-Identifier: GPL-2.0
/*
 * Decoding a stream's calls on many threads.  A stack can only be followed in order, and most
 * writers too must work in order.  So each is a stage of a pipeline: while one thread walks
 * a batch of steps, another gives the calls of the batch before to the writer.
 */
#include "calls/calls.h"
#include "decode/parts.h"

struct call_batch {
	ARRAY(struct call) calls;
	u8 apart[128]; /* keeps the two stages out of each other's cache lines */
};

struct pipeline {
	struct walker *walker;
	struct call_batch *filling;
	size_t walked;
	struct call_batch batches[PARTS_MAX_LEAD];
	size_t written;
	call_fn take;
	void *context;
};

static void keep_call(void *context, const struct call *call)
{
	struct pipeline *pipeline = context;

	*array_extend(&pipeline->filling->calls) = *call;
}

static void walk_batch(void *context, const struct flow_batch *batch)
{
	struct pipeline *pipeline = context;

	pipeline->filling = &pipeline->batches[pipeline->walked++ % PARTS_MAX_LEAD];
	walker_take_batch(pipeline->walker, batch);
}

static void write_batch(void *context)
{
	struct pipeline *pipeline = context;
	struct call_batch *batch = &pipeline->batches[pipeline->written++ % PARTS_MAX_LEAD];

	array_for_each(call, &batch->calls)
		pipeline->take(pipeline->context, call);
	batch->calls.count = 0;
}

void calls_decode(struct recording *recording, const struct stream *stream, size_t offset,
		  call_fn take, void *context)
{
	struct pipeline pipeline = { .take = take, .context = context };
	struct parts_consumer consumer = { walk_batch, write_batch, &pipeline };

	if (parts_threads(stream->trace.size - offset) > 1) {
		pipeline.walker = walker_create(recording, stream, keep_call, &pipeline);
	} else {
		pipeline.walker = walker_create(recording, stream, take, context);
		consumer = (struct parts_consumer){ walker_take_batch, .context = pipeline.walker };
	}
	parts_decode(recording, stream, offset, stream->trace.size, FLOW_CALLS, &consumer);
	walker_destroy(pipeline.walker);
	for (size_t i = 0; i < PARTS_MAX_LEAD; i++)
		free(pipeline.batches[i].calls.items);
}
