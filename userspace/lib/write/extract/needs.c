// SPDX-License-Identifier: GPL-2.0
/*
 * Finding what an extract must hold, by watching the decoder and the report at
 * work on the original.  So it stays right whatever they come to read.
 */
#include "report/print_json.h"
#include "report/print_text.h"
#include "write/extract/needs.h"

/*
 * The report searches a stack word by word for a return address.  The words that
 * it passes over are the program's data, and are left out.  So of a run longer than
 * a saved frame, only the word found and the selector after it are kept.
 */
#define MAX_FRAME_WORDS 8
#define FOUND_WORDS 2

struct watch {
	struct memory memory;
	struct read_observer observer;
	struct memory *watched;
	struct needs *needs;
	struct set pages;
	struct span run; /* of words read in a row */
	u64 word_size;
};

static void end_run(struct watch *watch)
{
	u64 size = watch->run.end - watch->run.start;
	u64 kept = size > MAX_FRAME_WORDS * watch->word_size ? FOUND_WORDS * watch->word_size :
							       size;

	spans_add(&watch->needs->memory, watch->run.start, size, 0);
	spans_add(&watch->needs->values, watch->run.end - kept, kept, 0);
	watch->run = (struct span){};
}

static void see_word(struct watch *watch, u64 address, size_t size)
{
	if (address != watch->run.end || size != watch->word_size) {
		end_run(watch);
		watch->run.start = address;
		watch->word_size = size;
	}
	watch->run.end = address + size;
}

/* Whole pages, since decoding from another PSB reads from other places. */
static void see_code(struct watch *watch, u64 address, size_t size)
{
	for (u64 page = address / PAGE_BYTES; page <= (address + size - 1) / PAGE_BYTES; page++) {
		if (!set_add(&watch->pages, page))
			continue;
		spans_add(&watch->needs->memory, page * PAGE_BYTES, PAGE_BYTES, 0);
		spans_add(&watch->needs->values, page * PAGE_BYTES, PAGE_BYTES, 0);
	}
}

static size_t read_watched_code(struct memory *memory, u64 address, void *buffer, size_t size)
{
	struct watch *watch = container_of(memory, struct watch, memory);
	size_t found = memory_read_code(watch->watched, address, buffer, size);

	if (found)
		see_code(watch, address, found);
	return found;
}

static size_t read_watched_data(struct memory *memory, u64 address, void *buffer, size_t size)
{
	struct watch *watch = container_of(memory, struct watch, memory);
	size_t found = watch->watched->read(watch->watched, address, buffer, size);

	if (found && !set_has(&watch->pages, address / PAGE_BYTES))
		see_word(watch, address, found);
	return found;
}

static struct binary_needs *needs_of(struct read_observer *observer, struct binary *binary)
{
	struct needs *needs = container_of(observer, struct watch, observer)->needs;
	struct binary_needs *added;

	array_for_each(known, &needs->binaries)
		if (known->binary == binary)
			return known;
	added = array_push(&needs->binaries);
	added->binary = binary;
	/* The ELF headers */
	set_add(&added->seen_pages, 0);
	*array_push(&added->pages) = 0;
	return added;
}

static void see_file_code(struct read_observer *observer, struct binary *binary, u64 offset)
{
	struct binary_needs *needs = needs_of(observer, binary);

	offset -= offset % PAGE_BYTES;
	if (set_add(&needs->seen_pages, offset))
		*array_push(&needs->pages) = offset;
}

static void see_symbol(struct read_observer *observer, struct binary *binary,
		       const struct symbol *symbol)
{
	struct binary_needs *needs = needs_of(observer, binary);

	if (set_add(&needs->seen_symbols, symbol->start))
		*array_push(&needs->symbols) = (struct needed_symbol){ symbol->start, symbol->end,
								       symbol->name };
}

static void see_line(struct read_observer *observer, const struct function *function, u64 address)
{
	struct needs *needs = container_of(observer, struct watch, observer)->needs;

	*array_push(&needs->lines) = (struct needed_line){ *function, address };
}

static void rehearse(struct needs *needs, struct recording *recording,
		     const struct report_options *options)
{
	struct report report;
	struct text unread;

	report_make(&report, recording, options);
	reportjson_print(&report, text_open(&unread));
	reporttext_print(&report, false, unread.file);
	free(text_close(&unread));
	array_for_each(account, &report.accounts)
		array_for_each(gap, &account->gaps)
			if (options->whole)
				*array_push(&needs->gaps) = (struct needed_gap){ account->stream,
										 gap->problem };
	report_release(&report);
}

void needs_find(struct needs *needs, struct recording *recording)
{
	struct watch watch = {
		.memory = { .read = read_watched_data, .read_code = read_watched_code },
		.observer = { see_file_code, see_symbol, see_line },
		.watched = recording->memory,
		.needs = needs,
	};

	memset(needs, 0, sizeof(*needs));
	recording->memory = watch.watched ? &watch.memory : NULL;
	recording->binaries.observer = &watch.observer;
	rehearse(needs, recording, &(struct report_options){ .whole = true });
	rehearse(needs, recording, &(struct report_options){});
	array_for_each(stream, &recording->streams)
		rehearse(needs, recording,
			 &(struct report_options){ .first = *stream, .only_first = true });
	recording->binaries.observer = NULL;
	recording->memory = watch.watched;

	end_run(&watch);
	set_release(&watch.pages);
	spans_finish(&needs->memory);
	spans_finish(&needs->values);
	array_for_each(binary, &needs->binaries)
		array_sort(&binary->pages, compare_u64_at);
}

void needs_release(struct needs *needs)
{
	array_for_each(binary, &needs->binaries) {
		free(binary->pages.items);
		free(binary->symbols.items);
		set_release(&binary->seen_pages);
		set_release(&binary->seen_symbols);
	}
	free(needs->memory.all.items);
	free(needs->values.all.items);
	free(needs->binaries.items);
	free(needs->lines.items);
	free(needs->gaps.items);
}
