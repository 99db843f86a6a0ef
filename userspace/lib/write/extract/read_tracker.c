// SPDX-License-Identifier: GPL-2.0
#include "write/extract/read_tracker.h"

/*
 * The report searches a stack word by word for a return address.  The words that it passes
 * over are the program's data, and become zeros in an extract.  A search shows here as a run
 * of 4- or 8-byte reads that is longer than any run of saved registers.  Only its last two
 * words are kept, which include the word found and any code selector that was read after it.
 */
#define MAX_REGISTER_RUN 8
#define FOUND_WORDS 2

static void keep(struct read_tracker *tracker, u64 address, u64 size)
{
	spans_add(&tracker->readable, address, size, 0);
	spans_add(&tracker->kept, address, size, 0);
}

static void end_run(struct read_tracker *tracker)
{
	u64 start = tracker->run.start, size = tracker->run.end - start, passed = 0;

	if (size > MAX_REGISTER_RUN * tracker->word_size)
		passed = size - FOUND_WORDS * tracker->word_size;
	spans_add(&tracker->readable, start, passed, 0);
	keep(tracker, start + passed, size - passed);
	tracker->run = (struct span){};
}

static void add_word(struct read_tracker *tracker, u64 address, size_t size)
{
	if (address != tracker->run.end || size != tracker->word_size) {
		end_run(tracker);
		tracker->run.start = address;
		tracker->word_size = size;
	}
	tracker->run.end = address + size;
}

static void keep_pages(struct read_tracker *tracker, u64 address, size_t size)
{
	for (u64 page = address / PAGE_BYTES; size && page <= (address + size - 1) / PAGE_BYTES;
	     page++)
		if (set_add(&tracker->pages, page))
			keep(tracker, page * PAGE_BYTES, PAGE_BYTES);
}

static size_t track_data(struct memory *memory, u64 address, void *buffer, size_t size)
{
	struct read_tracker *tracker = container_of(memory, struct read_tracker, memory);
	size_t found = memory->source->read(memory->source, address, buffer, size);

	if (tracker->keeps_pages)
		keep_pages(tracker, address, found);
	else if (found == size && (size == sizeof(u32) || size == sizeof(u64)))
		add_word(tracker, address, size);
	else
		keep(tracker, address, found);
	return found;
}

/* Code is kept in whole pages, since decoding from another PSB starts at other addresses. */
static size_t track_code(struct memory *memory, u64 address, void *buffer, size_t size)
{
	struct read_tracker *tracker = container_of(memory, struct read_tracker, memory);
	size_t found = memory_read_code(memory->source, address, buffer, size);

	keep_pages(tracker, address, found);
	return found;
}

void read_tracker_init(struct read_tracker *tracker, struct memory *source)
{
	*tracker = (struct read_tracker){
		.memory = { .read = track_data, .read_code = track_code, .source = source },
	};
}

void read_tracker_finish(struct read_tracker *tracker)
{
	end_run(tracker);
	spans_finish(&tracker->readable);
	spans_finish(&tracker->kept);
}

void read_tracker_release(struct read_tracker *tracker)
{
	free(tracker->readable.all.items);
	free(tracker->kept.all.items);
	set_release(&tracker->pages);
}
