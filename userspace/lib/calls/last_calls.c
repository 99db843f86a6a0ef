// SPDX-License-Identifier: GPL-2.0
/* Keeping the end of a trace, which is the part that explains a crash. */
#include "calls/calls.h"
#include "calls/last_calls.h"
#include "pt/packets.h"

/* Each PSB is a fresh start, so decode ever more of the end until it is enough. */
#define FIRST_WINDOW (UINT64_C(64) << 10)
#define WINDOW_GROWTH 4

/* A runaway recursion has more callers than anybody wants to see. */
#define MAX_CALLERS 64

static void close_call(struct last_calls *tail, const struct call *leave)
{
	struct call *open = tail->open.items;

	for (size_t i = tail->open.count; i--;) {
		if (open[i].tid == leave->tid) {
			memmove(open + i, open + i + 1, (--tail->open.count - i) * sizeof(*open));
			return;
		}
	}
}

static void drop_first(struct last_calls *tail)
{
	const struct call *call = &tail->queue.items[tail->first++];

	if (call->kind == CALL_ENTER) {
		*array_push(&tail->open) = *call;
		tail->kept--;
		tail->dropped++;
	} else if (call->kind == CALL_LEAVE) {
		close_call(tail, call);
	} else if (call->kind == CALL_GAP) {
		tail->open.count = 0;
	}
}

void last_calls_take(void *context, const struct call *call)
{
	struct last_calls *tail = context;

	if (tail->only_one && call->tid != tail->tid && call->kind != CALL_GAP)
		return;
	*array_push(&tail->queue) = *call;
	tail->kept += call->kind == CALL_ENTER;
	if (tail->kept <= tail->limit)
		return;
	while (tail->first < tail->queue.count &&
	       (tail->kept > tail->limit || tail->queue.items[tail->first].kind == CALL_LEAVE))
		drop_first(tail);

	if (tail->first > tail->queue.count / 2) {
		tail->queue.count -= tail->first;
		memmove(tail->queue.items, tail->queue.items + tail->first,
			tail->queue.count * sizeof(*call));
		tail->first = 0;
	}
}

void last_calls_decode(struct last_calls *tail, struct recording *recording,
		       const struct stream *stream)
{
	u64 window = FIRST_WINDOW;

	do {
		last_calls_release(tail);
		tail->skipped = packets_find_end(stream->trace, window);
		calls_decode(recording, stream, tail->skipped, last_calls_take, tail);
		window *= WINDOW_GROWTH;
	} while (tail->skipped && !tail->dropped);
}

void last_calls_replay(const struct last_calls *tail, call_fn take, void *context)
{
	size_t i = tail->open.count - min_u64(tail->open.count, MAX_CALLERS);

	for (; i < tail->open.count; i++)
		take(context, &tail->open.items[i]);
	for (i = tail->first; i < tail->queue.count; i++)
		take(context, &tail->queue.items[i]);
}

void last_calls_release(struct last_calls *tail)
{
	free(tail->queue.items);
	free(tail->open.items);
	*tail = (struct last_calls){ tail->limit, tail->only_one, tail->tid };
}
