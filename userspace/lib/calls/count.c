// SPDX-License-Identifier: GPL-2.0
/* Counting a stream's instructions or calls. */
#include "base/parallel.h"
#include "calls/calls.h"
#include "calls/count.h"
#include "pt/packets.h"

/*
 * Parts of a stream are counted in parallel.  Each has to fill a block cache of its
 * own, which pays only if the part is long.
 */
#define MIN_PART_SIZE (UINT64_C(512) << 10)
#define MAX_PARTS 256

struct counter {
	int tid;
	u64 count;
	ARRAY(const char *) problems;
};

static void count_step(void *context, const struct flow_step *step)
{
	struct counter *counter = context;

	if (step->kind == FLOW_BLOCK && (counter->tid < 0 || step->tid == counter->tid))
		counter->count += step->count;
	else if (step->kind == FLOW_GAP && step->is_loss)
		*array_push(&counter->problems) = step->problem;
}

static void count_call(void *context, const struct call *call)
{
	struct counter *counter = context;

	if (call->kind == CALL_ENTER && (counter->tid < 0 || call->tid == counter->tid))
		counter->count += !call->resumed;
	else if (call->kind == CALL_GAP && call->is_loss)
		*array_push(&counter->problems) = call->problem;
}

static void decode_part(struct recording *recording, const struct stream *stream, size_t offset,
			size_t end, struct counter *counter)
{
	struct image *image = image_create(recording, stream);
	struct flow *flow = flow_create(recording, stream, image, count_step, counter);

	flow_run(flow, offset, end);
	flow_destroy(flow);
	image_destroy(image);
}

/* Note @counter's gaps in the recording, and return its count. */
static u64 finish(struct recording *recording, const struct stream *stream, struct counter *counter)
{
	array_for_each(problem, &counter->problems)
		flow_miss(recording, stream, *problem);
	free(counter->problems.items);
	return counter->count;
}

u64 count_part(struct recording *recording, const struct stream *stream, int tid, size_t offset,
	       size_t end)
{
	struct counter counter = { tid };

	decode_part(recording, stream, offset, end, &counter);
	free(counter.problems.items);
	return counter.count;
}

struct split {
	struct recording *recording;
	const struct stream *stream;
	size_t bounds[MAX_PARTS + 1];
	struct counter counters[MAX_PARTS];
};

static void count_one(void *context, size_t part)
{
	struct split *split = context;
	/* Count in a copy, since neighbours in the array share a cache line. */
	struct counter counter = split->counters[part];

	decode_part(split->recording, split->stream, split->bounds[part], split->bounds[part + 1],
		    &counter);
	split->counters[part] = counter;
}

u64 count_instructions(struct recording *recording, const struct stream *stream, int tid)
{
	size_t size = stream->trace.size, parts = min_u64(size / MIN_PART_SIZE ?: 1, MAX_PARTS);
	struct split split = { recording, stream };
	u64 count = 0;

	for (size_t part = 0; part < parts; part++) {
		split.counters[part].tid = tid;
		split.bounds[part + 1] = part + 1 < parts ?
						 packets_find_psb(stream->trace,
								  size / parts * (part + 1)) :
						 size;
	}
	parallel_for(parts, count_one, &split);
	for (size_t part = 0; part < parts; part++)
		count += finish(recording, stream, &split.counters[part]);
	return count;
}

u64 count_calls(struct recording *recording, const struct stream *stream, int tid)
{
	struct counter counter = { tid };

	calls_decode(recording, stream, 0, count_call, &counter);
	return finish(recording, stream, &counter);
}
