// SPDX-License-Identifier: GPL-2.0
/*
 * All the calls of a long trace would not fit in memory.  So each stream is decoded a part at a
 * time, as the merge comes to need more of it.
 */
#include "calls/calls.h"
#include "calls/merge.h"
#include "pt/packets.h"

#define PART_SIZE 4096

struct cursor {
	const struct stream *stream;
	ARRAY(struct call) calls;
	size_t next; /* in @calls */
	size_t offset; /* how far the trace has been decoded */
	struct call_filter filter;
	struct image *image; /* this and the next two are NULL when nothing is left to decode */
	struct walker *walker;
	struct flow *flow;
};

/* The cursors that have a call left.  The last has the earliest. */
struct queue {
	ARRAY(struct cursor *) cursors;
};

static void keep_call(void *cursor, const struct call *call)
{
	*array_push(&((struct cursor *)cursor)->calls) = *call;
}

static void begin_decoding(struct cursor *cursor, struct recording *recording,
			   const struct call_query *query)
{
	cursor->filter = (struct call_filter){ query, keep_call, cursor };
	cursor->image = image_create(recording, cursor->stream);
	cursor->walker = walker_create(recording, cursor->stream, call_filter_take,
				       &cursor->filter);
	cursor->flow = flow_create(recording, cursor->stream, cursor->image, FLOW_CALLS,
				   walker_take_batch, cursor->walker);
}

static void decode_part(struct cursor *cursor)
{
	struct bytes trace = cursor->stream->trace;
	size_t end = packets_find_psb(trace, min_u64(cursor->offset + PART_SIZE, trace.size));

	cursor->calls.count = cursor->next = 0;
	flow_run(cursor->flow, cursor->offset, end);
	cursor->offset = end;
	if (end < trace.size)
		return;
	flow_destroy(cursor->flow);
	cursor->flow = NULL;
	walker_destroy(cursor->walker);
	image_destroy(cursor->image);
	call_filter_release(&cursor->filter);
}

static u64 next_tsc(const struct cursor *cursor)
{
	return cursor->calls.items[cursor->next].tsc;
}

/* Put @cursor in its place, if it has a call left.  It goes before others that have the same time. */
static void enqueue(struct queue *queue, struct cursor *cursor)
{
	size_t at = queue->cursors.count;

	while (cursor->next == cursor->calls.count && cursor->flow)
		decode_part(cursor);
	if (cursor->next == cursor->calls.count)
		return;
	array_push(&queue->cursors);
	for (; at && next_tsc(queue->cursors.items[at - 1]) < next_tsc(cursor); at--)
		queue->cursors.items[at] = queue->cursors.items[at - 1];
	queue->cursors.items[at] = cursor;
}

/* Take calls in order until the queue is empty, or @limit have been entered.  @take may be NULL. */
static void drain(struct queue *queue, u64 limit, merged_call_fn take, void *context)
{
	while (queue->cursors.count) {
		struct cursor *cursor = queue->cursors.items[queue->cursors.count - 1];
		const struct call *call = &cursor->calls.items[cursor->next];

		if (call->kind == CALL_ENTER && !limit--)
			return;
		if (take)
			take(context, cursor->stream, call);
		cursor->next++;
		queue->cursors.count--;
		enqueue(queue, cursor);
	}
}

/* Give @cursor the last calls of its stream.  Returns how many those are. */
static u64 take_last(struct cursor *cursor, struct recording *recording,
		     const struct call_query *query)
{
	struct last_calls last;
	u64 count;

	calls_search_last(recording, cursor->stream, query, &last);
	for (size_t i = last.first; i < last.queue.count; i++)
		keep_call(cursor, &last.queue.items[i]);
	count = last.kept;
	last_calls_release(&last);
	return count;
}

static void count_from_outermost(struct cursor *cursor)
{
	struct call *calls = cursor->calls.items;
	u32 outermost = UINT32_MAX;

	for (size_t i = cursor->next; i < cursor->calls.count; i++)
		if (calls[i].kind == CALL_ENTER || calls[i].kind == CALL_LEAVE)
			outermost = min_u64(outermost, calls[i].depth);
	for (size_t i = cursor->next; i < cursor->calls.count; i++)
		calls[i].depth -= min_u64(calls[i].depth, outermost);
}

void calls_merge(struct recording *recording, const struct stream *const *streams, size_t count,
		 const struct call_query *query, merged_call_fn take, void *context)
{
	struct cursor *cursors = xzalloc(count * sizeof(*cursors));
	struct queue queue = {};
	u64 total = 0;

	for (size_t i = 0; i < count; i++) {
		cursors[i].stream = streams[i];
		if (query->limit)
			total += take_last(&cursors[i], recording, query);
		else
			begin_decoding(&cursors[i], recording, query);
		enqueue(&queue, &cursors[i]);
	}
	if (total > query->limit)
		drain(&queue, total - query->limit, NULL, NULL);
	for (size_t i = 0; query->limit && i < count; i++)
		count_from_outermost(&cursors[i]);
	drain(&queue, UINT64_MAX, take, context);
	for (size_t i = 0; i < count; i++)
		free(cursors[i].calls.items);
	free(cursors);
	free(queue.cursors.items);
}
