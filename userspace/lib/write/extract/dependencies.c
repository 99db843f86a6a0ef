// SPDX-License-Identifier: GPL-2.0
/*
 * The dependencies are found by a dry run: the decoder and the report work on the original
 * dump while their reads are noted.  So no list has to follow what they come to read.
 */
#include "cause/cause.h"
#include "report/print_json.h"
#include "report/print_text.h"
#include "values/values.h"
#include "write/extract/dependencies.h"

/* How much of each stack an extract with values has, above its pointer. */
#define KEPT_STACK (UINT64_C(64) << 10)

static struct used_binary *use_binary(struct read_observer *observer, struct binary *binary)
{
	struct dependencies *deps = container_of(observer, struct dependencies, observer);
	struct used_binary *added;

	array_for_each(known, &deps->binaries)
		if (known->binary == binary)
			return known;
	added = array_push(&deps->binaries);
	added->binary = binary;
	/* The first page has the ELF headers. */
	set_add(&added->seen_pages, 0);
	*array_push(&added->pages) = 0;
	return added;
}

static void note_code(struct read_observer *observer, struct binary *binary, u64 offset)
{
	struct used_binary *used = use_binary(observer, binary);

	offset -= offset % PAGE_BYTES;
	if (set_add(&used->seen_pages, offset))
		*array_push(&used->pages) = offset;
}

static void note_symbol(struct read_observer *observer, struct binary *binary,
			const struct symbol *symbol)
{
	struct used_binary *used;

	if (!binary) {
		set_add(&container_of(observer, struct dependencies, observer)->jit_symbols,
			symbol->start);
		return;
	}
	used = use_binary(observer, binary);
	if (set_add(&used->seen_symbols, symbol->start))
		*array_push(&used->symbols) = (struct used_symbol){ symbol->start, symbol->end,
								    symbol->name };
}

static void note_data(struct read_observer *observer, u64 address, struct bytes page)
{
	struct dependencies *deps = container_of(observer, struct dependencies, observer);

	if (set_add(&deps->seen_file_pages, address))
		*array_push(&deps->file_pages) = (struct file_page){ address, page };
}

static void note_line(struct read_observer *observer, const struct function *function, u64 address)
{
	struct dependencies *deps = container_of(observer, struct dependencies, observer);

	*array_push(&deps->lines) = (struct used_line){ *function, address };
}

/* Make and print one report, and throw it away. */
static void dry_run_report(struct dependencies *deps, struct recording *recording,
			   const struct report_options *options)
{
	struct report report;
	struct text discarded;

	report_make(&report, recording, options);
	if (deps->has_values && !options->has_choice)
		cause_find(&report, options->whole);
	report_print_json(&report, text_open(&discarded));
	report_print_text(&report, REPORT_USUAL, discarded.file);
	free(text_close(&discarded));
	array_for_each(decoded, &report.streams)
		array_for_each(gap, &decoded->gaps)
			if (options->whole && gap->is_loss && !decoded->task)
				*array_push(&deps->gaps) = (struct decode_gap){ decoded->stream,
										gap->problem };
	report_release(&report);
}

/* Recover the longest history.  It has the other threads too, for as long as it lasts. */
static void dry_run_values(struct recording *recording)
{
	if (recording->streams.count)
		values_destroy(values_recover(recording,
					      &(struct history_end){ recording->streams.items[0] },
					      MAX_HISTORY));
	/* A debugger shows the variables of each thread's frames. */
	array_for_each(thread, &recording->threads) {
		u64 word;

		for (u64 at = 0; recording->memory && at < KEPT_STACK &&
				 memory_read(recording->memory, thread->registers[RSP] + at, &word,
					     sizeof(word));
		     at += PAGE_BYTES)
			;
	}
}

void dependencies_find(struct dependencies *deps, struct recording *recording, bool has_values)
{
	struct memory *memory = recording->memory;

	*deps = (struct dependencies){ .observer = { note_code, note_symbol, note_data, note_line },
				       .has_values = has_values };
	read_tracker_init(&deps->reads, memory);
	deps->reads.keeps_pages = has_values;
	recording->memory = memory ? &deps->reads.memory : NULL;
	recording->binaries.observer = &deps->observer;
	dry_run_report(deps, recording, &(struct report_options){ .whole = true });
	dry_run_report(deps, recording, &(struct report_options){});
	array_for_each(stream, &recording->streams)
		dry_run_report(deps, recording,
			       &(struct report_options){ true, (*stream)->info.tid,
							 (*stream)->info.cpu, .only_first = true });
	if (has_values)
		dry_run_values(recording);
	recording->binaries.observer = NULL;
	recording->memory = memory;

	read_tracker_finish(&deps->reads);
	array_for_each(binary, &deps->binaries)
		array_sort(&binary->pages, compare_u64_at);
}

void dependencies_release(struct dependencies *deps)
{
	array_for_each(binary, &deps->binaries) {
		free(binary->pages.items);
		free(binary->symbols.items);
		set_release(&binary->seen_pages);
		set_release(&binary->seen_symbols);
	}
	set_release(&deps->jit_symbols);
	read_tracker_release(&deps->reads);
	free(deps->binaries.items);
	free(deps->lines.items);
	free(deps->file_pages.items);
	set_release(&deps->seen_file_pages);
	free(deps->gaps.items);
}
