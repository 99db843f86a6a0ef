// SPDX-License-Identifier: GPL-2.0
/* Keeping the last calls of a trace, which are those that explain a crash. */
#include "calls/calls.h"
#include "calls/last_calls.h"
#include "pt/packets.h"

/* Decoding can start at any PSB, so decode ever more of the end until it has enough calls. */
#define FIRST_WINDOW (UINT64_C(64) << 10)
#define WINDOW_GROWTH 4

/* At most this many callers are replayed, since a runaway recursion has thousands. */
#define MAX_CALLERS 64

/* A dropped call has returned, and so is not a caller of the calls that are kept. */
static void close_call(struct last_calls *last, const struct call *leave)
{
	struct call *open = last->open.items;

	for (size_t i = last->open.count; i--;) {
		if (open[i].tid == leave->tid) {
			memmove(open + i, open + i + 1, (--last->open.count - i) * sizeof(*open));
			return;
		}
	}
}

static void drop_first(struct last_calls *last)
{
	const struct call *call = &last->queue.items[last->first++];

	if (call->kind == CALL_ENTER) {
		*array_push(&last->open) = *call;
		last->kept--;
		last->dropped++;
	} else if (call->kind == CALL_LEAVE) {
		close_call(last, call);
	} else if (call->kind == CALL_GAP) {
		last->open.count = 0;
	}
}

void last_calls_take(void *context, const struct call *call)
{
	struct last_calls *last = context;

	if (last->only_tid && call->tid != last->tid && call->kind != CALL_GAP)
		return;
	*array_extend(&last->queue) = *call;
	last->kept += call->kind == CALL_ENTER;
	if (last->kept <= last->limit)
		return;
	/* Drop the oldest call, and any returns that would then come first. */
	while (last->first < last->queue.count &&
	       (last->kept > last->limit || last->queue.items[last->first].kind == CALL_LEAVE))
		drop_first(last);

	if (last->first > last->queue.count / 2) {
		last->queue.count -= last->first;
		memmove(last->queue.items, last->queue.items + last->first,
			last->queue.count * sizeof(*call));
		last->first = 0;
	}
}

/* The end of a stream, decoded in parts.  They are kept, so that none is decoded twice. */
struct tail {
	struct flow *flow;
	ARRAY(struct flow_batch) parts; /* newest first */
	size_t start; /* the offset of the oldest */
	struct walker *walker;
	bool is_too_large; /* a part could not be kept */
};

static void take_early(void *context, const struct flow_batch *batch)
{
	struct tail *tail = context;

	tail->is_too_large = true;
	walker_take_batch(tail->walker, batch);
}

/* Add the part from @offset on, and give the walker all of the tail. */
static void walk_tail(struct tail *tail, size_t offset)
{
	u64 tsc = 0;

	flow_fill(tail->flow, offset, tail->start, array_push(&tail->parts));
	for (size_t i = tail->parts.count; i--;) {
		tsc = flow_batch_follow(&tail->parts.items[i], tsc);
		walker_take_batch(tail->walker, &tail->parts.items[i]);
	}
	if (tail->is_too_large)
		flow_batch_release(&tail->parts.items[--tail->parts.count]);
	else
		tail->start = offset;
}

void last_calls_decode(struct last_calls *last, struct recording *recording,
		       const struct stream *stream)
{
	struct image *image = image_create(recording, stream);
	struct tail tail = { .start = stream->trace.size };
	u64 window = FIRST_WINDOW;

	tail.flow = flow_create(recording, stream, image, FLOW_CALLS, take_early, &tail);
	do {
		last_calls_release(last);
		/* What cannot be kept would be decoded again in each round, so make this the last. */
		if (!tail.is_too_large)
			last->skipped = min_u64(packets_find_end(stream->trace, window),
						tail.start);
		tail.walker = walker_create(recording, stream, last_calls_take, last);
		walk_tail(&tail, last->skipped);
		walker_destroy(tail.walker);
		window *= WINDOW_GROWTH;
	} while (last->skipped && !last->dropped);

	array_for_each(part, &tail.parts)
		flow_batch_release(part);
	free(tail.parts.items);
	flow_destroy(tail.flow);
	image_destroy(image);
}

void last_calls_replay(const struct last_calls *last, call_fn take, void *context)
{
	size_t i = last->open.count - min_u64(last->open.count, MAX_CALLERS);

	for (; i < last->open.count; i++)
		take(context, &last->open.items[i]);
	for (i = last->first; i < last->queue.count; i++)
		take(context, &last->queue.items[i]);
}

void last_calls_release(struct last_calls *last)
{
	free(last->queue.items);
	free(last->open.items);
	*last = (struct last_calls){ last->limit, last->only_tid, last->tid };
}
