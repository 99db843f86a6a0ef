// SPDX-License-Identifier: GPL-2.0
/* Pages in the format of the kernel's ring buffer. */
#include <traceevent/kbuffer.h>

#include "base/progress.h"
#include "format/ftrace_pages.h"

#define MAX_SHORT_EVENT (FTRACE_TYPE_MAX_SHORT * sizeof(u32))
#define DELTA_MASK ((UINT64_C(1) << TS_SHIFT) - 1)

static void put_u32(struct page_writer *writer, u32 word)
{
	memcpy(writer->data + writer->header.commit, &word, sizeof(word));
	writer->header.commit += sizeof(word);
}

/* Whether the count of lost events is to follow the page's events. */
static bool has_count(const struct page_writer *writer)
{
	return writer->lost && writer->lost != FTRACE_LOST_UNCOUNTED;
}

static size_t room_of(const struct page_writer *writer)
{
	return sizeof(writer->data) - (has_count(writer) ? sizeof(writer->lost) : 0);
}

void ftrace_pages_flush(struct page_writer *writer)
{
	if (!writer->header.commit)
		return;
	if (has_count(writer)) {
		memcpy(writer->data + writer->header.commit, &writer->lost, sizeof(writer->lost));
		writer->header.commit |= FTRACE_COMMIT_LOST_COUNT;
	}
	if (writer->lost)
		writer->header.commit |= FTRACE_COMMIT_LOST;
	writer->lost = 0;
	fwrite(&writer->header, sizeof(writer->header), 1, writer->file);
	fwrite(writer->data, sizeof(writer->data), 1, writer->file);
	memset(writer->data, 0, sizeof(writer->data));
	writer->header.commit = 0;
}

void ftrace_pages_lose(struct page_writer *writer, u64 lost)
{
	ftrace_pages_flush(writer);
	writer->lost = lost;
}

void ftrace_pages_add_event(struct page_writer *writer, u64 time, const void *event, size_t size)
{
	size_t padded = align_up(size, sizeof(u32));
	u64 delta = time - min_u64(time, writer->time);

	/* An event needs at most two words to extend the time, and two of header. */
	if (writer->header.commit + 4 * sizeof(u32) + padded > room_of(writer) ||
	    delta >> TS_SHIFT > UINT32_MAX)
		ftrace_pages_flush(writer);
	writer->time += delta;
	if (!writer->header.commit) {
		if (2 * sizeof(u32) + padded > room_of(writer))
			writer->lost = FTRACE_LOST_UNCOUNTED;
		writer->header.time = writer->time;
		delta = 0;
	} else if (delta > DELTA_MASK) {
		put_u32(writer,
			(delta & DELTA_MASK) << FTRACE_TYPE_BITS | KBUFFER_TYPE_TIME_EXTEND);
		put_u32(writer, delta >> TS_SHIFT);
		delta = 0;
	}

	if (padded <= MAX_SHORT_EVENT) {
		put_u32(writer, delta << FTRACE_TYPE_BITS | padded / sizeof(u32));
	} else {
		put_u32(writer, delta << FTRACE_TYPE_BITS);
		put_u32(writer, padded + sizeof(u32));
	}
	memcpy(writer->data + writer->header.commit, event, size);
	writer->header.commit += padded;
}

void ftrace_pages_load(const struct ftrace_buffer *buffer, const struct ftrace_page *page,
		       struct memory *memory, u8 *out)
{
	struct ftrace_page_header header = { page->time, page->size };
	u8 *events = out + sizeof(header);

	memset(out, 0, buffer->page_size);
	/* The read is not expected to fail, as the page was read once already to check it. */
	if (buffer->storage)
		memcpy(events, buffer->storage + page->address, page->size);
	else if (!memory_read(memory, page->address, events, page->size))
		header.commit = 0;
	if (page->lost)
		header.commit |= FTRACE_COMMIT_LOST;
	/* A full page has no room for the count of lost events. */
	if (page->lost && page->lost != FTRACE_LOST_UNCOUNTED &&
	    sizeof(header) + page->size + sizeof(page->lost) <= buffer->page_size) {
		header.commit |= FTRACE_COMMIT_LOST_COUNT;
		memcpy(events + page->size, &page->lost, sizeof(page->lost));
	}
	memcpy(out, &header, sizeof(header));
}

static void expect_pages(const struct ftrace_buffer *buffer, const struct ftrace_cpu *cpu,
			 struct memory *memory, size_t first, size_t batch)
{
	u64 addresses[MAX_PREFETCH];
	size_t count;

	for (count = 0; count < batch && first + count < cpu->pages.count; count++)
		addresses[count] = cpu->pages.items[first + count].address;
	memory_prefetch(buffer->storage ? NULL : memory, addresses, count);
}

/* Pages go in batches, so that the dump can decompress ahead and the writes are large. */
void ftrace_pages_write_cpu(const struct ftrace_buffer *buffer, const struct ftrace_cpu *cpu,
			    struct memory *memory, FILE *file)
{
	size_t count, batch = max_u64(MAX_PREFETCH * PAGE_BYTES / buffer->page_size, 1);
	u8 *data = xzalloc(min_u64(batch, cpu->pages.count) * buffer->page_size);

	expect_pages(buffer, cpu, memory, 0, batch);
	for (size_t done = 0; done < cpu->pages.count; done += count) {
		u8 *out = data;

		count = min_u64(batch, cpu->pages.count - done);
		expect_pages(buffer, cpu, memory, done + count, batch);
		for (size_t i = done; i < done + count; i++) {
			const struct ftrace_page *page = &cpu->pages.items[i];

			if (page->is_unchecked)
				buffer->checker->check(buffer->checker, cpu, i, out,
						       buffer->page_size);
			if (!page->size)
				continue;
			ftrace_pages_load(buffer, page, memory, out);
			out += buffer->page_size;
		}
		fwrite(data, 1, out - data, file);
		progress_add(count * buffer->page_size);
	}
	free(data);
}
