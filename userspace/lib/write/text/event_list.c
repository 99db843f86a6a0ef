// SPDX-License-Identifier: GPL-2.0
#include "base/message.h"
#include "write/common/event_text.h"
#include "write/text/event_list.h"

#define NS_PER_US 1000
#define US_PER_S 1000000
#define TASK_WIDTH 16

struct listing {
	const struct event_choice *choice;
	FILE *file;
	u64 seen;
	u64 skipped; /* how many events come before the first that is printed */
	size_t name_width;
	struct event_printer *printer;
};

static void put_right(const char *text, size_t width, FILE *file)
{
	fprintf(file, "%*s", (int)(width - min_u64(width, strlen(text))), "");
	put_text(text, file);
}

static void print_instance(const struct listing *listing, const char *name)
{
	put_right(name, listing->name_width, listing->file);
	if (listing->name_width)
		fputs(*name ? ": " : "  ", listing->file);
}

static void print_loss(const struct listing *listing, const struct merged_event *event)
{
	print_instance(listing, event->buffer->name);
	if (event->lost == FTRACE_LOST_UNCOUNTED)
		fprintf(listing->file, "CPU:%u [LOST EVENTS]\n", event->cpu);
	else
		fprintf(listing->file, "CPU:%u [LOST %" PRIu64 " EVENTS]\n", event->cpu,
			event->lost);
}

static void print_time(FILE *file, const struct merged_event *event)
{
	u64 us = (event->time + NS_PER_US / 2) / NS_PER_US;

	if (ftrace_clock_counts_ticks(event->buffer->clock))
		fprintf(file, "%12" PRIu64 ": ", event->time);
	else
		fprintf(file, "%5" PRIu64 ".%06" PRIu64 ": ", us / US_PER_S, us % US_PER_S);
}

/* An event may have several lines, as a stack does.  Indented, none can pass for an event. */
static void print_lines(char *text, FILE *file)
{
	while (*text) {
		char *end = text + strcspn(text, "\n\t"), separator = *end;

		*end = '\0';
		put_text(text, file);
		if (separator)
			fputs(separator == '\n' ? "\n\t" : "\t", file);
		text = end + !!separator;
	}
	putc('\n', file);
}

static void print_event(void *context, const struct merged_event *event,
			const struct event_text *text)
{
	const struct listing *listing = context;
	FILE *file = listing->file;

	if (event->lost)
		print_loss(listing, event);
	print_instance(listing, event->buffer->name);
	put_right(text->task, TASK_WIDTH, file);
	fprintf(file, "-%-7d [%03u] ", event->tid, event->cpu);
	print_time(file, event);
	put_text(text->name, file);
	fputs(": ", file);
	print_lines(text->text, file);
}

static void filter_event(void *context, const struct merged_event *event)
{
	struct listing *listing = context;

	if (listing->choice->tid >= 0 && event->tid != listing->choice->tid)
		return;
	if (listing->seen++ >= listing->skipped && !ferror(listing->file))
		event_printer_add(listing->printer, event);
}

u64 event_list_count(const struct recording *recording, const struct event_choice *choice)
{
	struct listing listing = { choice, .skipped = UINT64_MAX };

	merge_events(recording, choice->cpu, filter_event, &listing);
	return listing.seen;
}

void event_list_print(struct recording *recording, const struct event_choice *choice, FILE *file)
{
	struct listing listing = { choice, file };

	if (choice->limit) {
		listing.skipped = event_list_count(recording, choice);
		listing.skipped -= min_u64(listing.skipped, choice->limit);
	}
	array_for_each(buffer, &recording->ftrace.buffers)
		if (buffer->cpus.count)
			listing.name_width = max_u64(listing.name_width, strlen(buffer->name));
	listing.printer = event_printer_create(recording, print_event, &listing);
	merge_events(recording, choice->cpu, filter_event, &listing);
	event_printer_finish(listing.printer);
}
