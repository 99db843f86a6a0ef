// SPDX-License-Identifier: GPL-2.0
/* Counting a stream's instructions or calls. */
#include "calls/calls.h"
#include "calls/count.h"
#include "decode/parts.h"

struct counter {
	struct recording *recording; /* in which to note the gaps, or NULL */
	const struct stream *stream;
	int tid;
	u64 count;
};

static void count_batch(void *context, const struct flow_batch *batch)
{
	struct counter *counter = context;

	array_for_each(step, &batch->steps) {
		if (counter->tid < 0 || step->tid == counter->tid)
			counter->count += step->count;
		if (step->kind == FLOW_GAP && step->is_loss && counter->recording)
			flow_miss(counter->recording, counter->stream, step->problem);
	}
}

static void count_call(void *context, const struct call *call)
{
	struct counter *counter = context;

	if (call->kind == CALL_ENTER && (counter->tid < 0 || call->tid == counter->tid))
		counter->count += !call->resumed;
	else if (call->kind == CALL_GAP && call->is_loss)
		flow_miss(counter->recording, counter->stream, call->problem);
}

u64 count_part(struct recording *recording, const struct stream *stream, int tid, size_t offset,
	       size_t end)
{
	struct counter counter = { NULL, stream, tid };

	parts_decode(recording, stream, offset, end, FLOW_COUNTS,
		     &(struct parts_consumer){ count_batch, .context = &counter });
	return counter.count;
}

u64 count_instructions(struct recording *recording, const struct stream *stream, int tid)
{
	struct counter counter = { recording, stream, tid };

	parts_decode(recording, stream, 0, stream->trace.size, FLOW_COUNTS,
		     &(struct parts_consumer){ count_batch, .context = &counter });
	return counter.count;
}

u64 count_calls(struct recording *recording, const struct stream *stream,
		const struct call_query *query)
{
	struct counter counter = { recording, stream, query->tid };

	calls_search(recording, stream, query, count_call, &counter);
	return counter.count;
}
