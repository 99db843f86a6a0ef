// SPDX-License-Identifier: GPL-2.0
/* How long a trace is. */
#include "decode/calls.h"
#include "decode/count.h"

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

static void run(struct recording *recording, const struct stream *stream, size_t offset, size_t end,
		struct counter *counter)
{
	struct image *image = image_create(recording, stream);
	struct flow *flow = flow_create(recording, stream, image, count_step, counter);

	flow_run(flow, offset, end);
	flow_destroy(flow);
	image_destroy(image);
}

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

	run(recording, stream, offset, end, &counter);
	free(counter.problems.items);
	return counter.count;
}

u64 count_instructions(struct recording *recording, const struct stream *stream, int tid)
{
	struct counter counter = { tid };

	run(recording, stream, 0, stream->trace.size, &counter);
	return finish(recording, stream, &counter);
}

u64 count_calls(struct recording *recording, const struct stream *stream, int tid)
{
	struct counter counter = { tid };

	calls_decode(recording, stream, 0, count_call, &counter);
	return finish(recording, stream, &counter);
}
