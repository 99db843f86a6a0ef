// SPDX-License-Identifier: GPL-2.0
/* Each CPU of each buffer has a cursor, and a heap of those yields the earliest event. */
#include <traceevent/kbuffer.h>

#include "format/ftrace_pages.h"
#include "recording/clock.h"
#include "write/common/event_merge.h"

#define PID_OFFSET 4

struct cursor {
	size_t order; /* in which the cursors were made; it breaks ties in time */
	struct merged_event event;
	const struct ftrace_cpu *cpu;
	size_t next_page;
	u8 *page;
	struct kbuffer *parser;
};

/* Convert @time from the ftrace clock @name to perf's, or else mark it as OWN_CLOCK. */
static u64 to_perf_time(const struct recording *recording, const char *name, u64 time)
{
	const struct ptsnap_clock *clock = &recording->clock;

	if (!clock->mult || !clock_is_known(name))
		return !strcmp(name, "local") || !strcmp(name, "perf") ? time : OWN_CLOCK | time;
	if (ftrace_clock_is_processors(name))
		return clock_time(clock, time);
	time += clock->perf_ns;
	return time - min_u64(time, clock_convert(clock, name, clock->tsc));
}

/* Move @cursor to its next event.  Returns false if it has no more. */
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
		ftrace_pages_load(event->buffer, page, recording->memory, cursor->page);
		kbuffer_load_subbuffer(cursor->parser, cursor->page);
		event->lost |= page->lost;
		event->data = kbuffer_read_event(cursor->parser, &time);
	}
	event->time = time;
	memcpy(&event->tid, (const u8 *)event->data + PID_OFFSET, sizeof(event->tid));
	event->size = kbuffer_event_size(cursor->parser);
	event->perf_time = to_perf_time(recording, event->buffer->clock, time);
	return true;
}

static int compare_cursors(const void *a, const void *b)
{
	const struct cursor *first = a, *second = b;

	return compare_u64(first->event.perf_time, second->event.perf_time) ?:
		       compare_u64(first->order, second->order);
}

/* Restore the heap's order after its first cursor has advanced. */
static void sift_down(struct cursor *heap, size_t count)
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

/* @only may be NULL, for all buffers. */
void merge_buffer_events(const struct recording *recording, const struct ftrace_buffer *only,
			 int cpu, void (*take)(void *context, const struct merged_event *event),
			 void *context)
{
	ARRAY(struct cursor) heap = {};

	array_for_each(buffer, &recording->ftrace.buffers) {
		array_for_each(buffer_cpu, &buffer->cpus) {
			struct cursor cursor = { heap.count,
						 { buffer, buffer_cpu->cpu },
						 buffer_cpu };

			if ((only && buffer != only) || (cpu >= 0 && buffer_cpu->cpu != (u32)cpu))
				continue;
			/* Padded, since libtraceevent reads the word after the last event. */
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
		sift_down(heap.items, heap.count);
	}
	free(heap.items);
}

void merge_events(const struct recording *recording, int cpu,
		  void (*take)(void *context, const struct merged_event *event), void *context)
{
	merge_buffer_events(recording, NULL, cpu, take, context);
}
