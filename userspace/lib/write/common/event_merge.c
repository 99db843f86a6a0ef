// SPDX-License-Identifier: GPL-2.0
/* ftrace's events on one timeline. */
#include <traceevent/kbuffer.h>

#include "format/ftrace_pages.h"
#include "recording/clock.h"
#include "write/common/event_merge.h"

#define PID_OFFSET 4

struct cursor {
	size_t order; /* which settles ties */
	struct merged_event event;
	const struct ftrace_cpu *cpu;
	size_t next_page;
	u8 *page;
	struct kbuffer *parser;
};

static u64 place_of(const struct recording *recording, const char *name, u64 time)
{
	const struct ptsnap_clock *clock = &recording->clock;

	if (!clock->mult || !clock_is_known(name))
		return !strcmp(name, "local") || !strcmp(name, "perf") ? time : UNPLACED | time;
	if (!strcmp(name, "x86-tsc"))
		return clock_time(clock, time);
	time += clock->perf_ns;
	return time - min_u64(time, clock_convert(clock, name, clock->tsc));
}

/* Returns false after the last event. */
static bool advance(const struct recording *recording, struct cursor *cursor)
{
	struct merged_event *event = &cursor->event;
	unsigned long long time = 0;

	event->lost = 0;
	if (event->data)
		event->data = kbuffer_next_event(cursor->parser, &time);
	while (!event->data) {
		const struct ftrace_page *page;

		if (cursor->next_page == cursor->cpu->pages.count)
			return false;
		page = &cursor->cpu->pages.items[cursor->next_page++];
		pages_load(event->buffer, page, recording->memory, cursor->page);
		kbuffer_load_subbuffer(cursor->parser, cursor->page);
		event->lost |= page->lost;
		event->data = kbuffer_read_event(cursor->parser, &time);
	}
	event->time = time;
	memcpy(&event->tid, (const u8 *)event->data + PID_OFFSET, sizeof(event->tid));
	event->size = kbuffer_event_size(cursor->parser);
	event->place = place_of(recording, event->buffer->clock, time);
	return true;
}

static int compare_cursors(const void *a, const void *b)
{
	const struct cursor *first = a, *second = b;

	return compare_u64(first->event.place, second->event.place) ?:
		       compare_u64(first->order, second->order);
}

/* Restore a heap whose first cursor has moved on. */
static void sift(struct cursor *heap, size_t count)
{
	for (size_t parent = 0, child; (child = 2 * parent + 1) < count; parent = child) {
		struct cursor moved = heap[parent];

		child += child + 1 < count && compare_cursors(&heap[child + 1], &heap[child]) < 0;
		if (compare_cursors(&moved, &heap[child]) < 0)
			return;
		heap[parent] = heap[child];
		heap[child] = moved;
	}
}

static void release(struct cursor *cursor)
{
	kbuffer_free(cursor->parser);
	free(cursor->page);
}

void merge_events(const struct recording *recording, int cpu,
		  void (*take)(void *context, const struct merged_event *event), void *context)
{
	ARRAY(struct cursor) heap = {};

	array_for_each(buffer, &recording->ftrace.buffers) {
		array_for_each(lane, &buffer->cpus) {
			struct cursor cursor = { heap.count, { buffer, lane->cpu }, lane };

			if (cpu >= 0 && lane->cpu != (u32)cpu)
				continue;
			/* libtraceevent looks at the word after the last event. */
			cursor.page = xzalloc(buffer->page_size + sizeof(u64));
			cursor.parser = must(kbuffer_alloc(KBUFFER_LSIZE_8, KBUFFER_ENDIAN_LITTLE));
			if (advance(recording, &cursor))
				*array_push(&heap) = cursor;
			else
				release(&cursor);
		}
	}
	array_sort(&heap, compare_cursors);
	while (heap.count) {
		take(context, &heap.items[0].event);
		if (!advance(recording, &heap.items[0])) {
			release(&heap.items[0]);
			heap.items[0] = heap.items[--heap.count];
		}
		sift(heap.items, heap.count);
	}
	free(heap.items);
}
