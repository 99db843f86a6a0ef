// SPDX-License-Identifier: GPL-2.0
/* Pages in the format of the kernel's ring buffer. */
#include <traceevent/kbuffer.h>

#include "output/pages.h"

/* An event starts with 5 bits of type or length, and 27 of time since the last. */
#define TYPE_BITS 5
#define MAX_SHORT_EVENT (28 * sizeof(u32))
#define DELTA_MASK ((UINT64_C(1) << TS_SHIFT) - 1)

static void put_u32(struct page_writer *writer, u32 word)
{
	memcpy(writer->data + writer->header.commit, &word, sizeof(word));
	writer->header.commit += sizeof(word);
}

void pages_flush(struct page_writer *writer)
{
	if (!writer->header.commit)
		return;
	fwrite(&writer->header, sizeof(writer->header), 1, writer->file);
	fwrite(writer->data, sizeof(writer->data), 1, writer->file);
	memset(writer->data, 0, sizeof(writer->data));
	writer->header.commit = 0;
}

void pages_add_event(struct page_writer *writer, u64 time, const void *event, size_t size)
{
	size_t padded = align_up(size, sizeof(u32));
	u64 delta = time - min_u64(time, writer->time);

	/* At most two words extend the time, and two head the event. */
	if (writer->header.commit + 4 * sizeof(u32) + padded > sizeof(writer->data) ||
	    delta >> TS_SHIFT > UINT32_MAX)
		pages_flush(writer);
	writer->time += delta;
	if (!writer->header.commit) {
		writer->header.time = writer->time;
		delta = 0;
	} else if (delta > DELTA_MASK) {
		put_u32(writer, (delta & DELTA_MASK) << TYPE_BITS | KBUFFER_TYPE_TIME_EXTEND);
		put_u32(writer, delta >> TS_SHIFT);
		delta = 0;
	}

	if (padded <= MAX_SHORT_EVENT) {
		put_u32(writer, delta << TYPE_BITS | padded / sizeof(u32));
	} else {
		put_u32(writer, delta << TYPE_BITS);
		put_u32(writer, padded + sizeof(u32));
	}
	memcpy(writer->data + writer->header.commit, event, size);
	writer->header.commit += padded;
}

void pages_copy(struct recording *recording, const struct ftrace_page *page, u32 page_size,
		FILE *file)
{
	struct ftrace_page_header header;
	size_t size, room = page_size - sizeof(header);
	u8 *data = xzalloc(room);
	bool valid = memory_read(recording->memory, page->address, &header, sizeof(header));

	size = valid ? header.commit & FTRACE_COMMIT_SIZE : 0;
	valid = size <= room && size > page->consumed &&
		memory_read(recording->memory, page->address + sizeof(header) + page->consumed,
			    data, size - page->consumed);
	if (!valid) {
		recording_miss(recording, "a page of ftrace events is corrupt or not in the dump");
		free(data);
		return;
	}

	size -= page->consumed;
	header.commit = size;
	if (page->consumed)
		header.time = page->consumed_time;
	if (page->lost)
		header.commit |= FTRACE_COMMIT_LOST;
	/* A full page has no room to say how many. */
	if (page->lost && size + sizeof(page->lost) <= room) {
		header.commit |= FTRACE_COMMIT_LOST_COUNT;
		memcpy(data + size, &page->lost, sizeof(page->lost));
	}
	fwrite(&header, sizeof(header), 1, file);
	fwrite(data, room, 1, file);
	free(data);
}
