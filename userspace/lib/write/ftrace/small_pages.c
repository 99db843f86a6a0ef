// SPDX-License-Identifier: GPL-2.0
#include "format/ftrace_pages.h"
#include "write/common/event_merge.h"
#include "write/ftrace/small_pages.h"

static void measure(void *largest, const struct merged_event *event)
{
	*(u64 *)largest = max_u64(*(u64 *)largest, event->size);
}

bool small_pages_suffice(const struct recording *recording, const struct ftrace_buffer *buffer)
{
	u64 largest = 0;

	if (buffer->page_size > PAGE_BYTES)
		merge_buffer_events(recording, buffer, -1, measure, &largest);
	return largest <= MAX_WRITTEN_EVENT;
}

static void repack(void *writer, const struct merged_event *event)
{
	if (event->lost)
		ftrace_pages_lose(writer, event->lost);
	ftrace_pages_add_event(writer, event->time, event->data, event->size);
}

void small_pages_write(const struct recording *recording, const struct ftrace_buffer *buffer,
		       u32 cpu, FILE *file)
{
	struct page_writer writer = { file };

	merge_buffer_events(recording, buffer, (int)cpu, repack, &writer);
	ftrace_pages_flush(&writer);
}
