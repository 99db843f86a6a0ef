// SPDX-License-Identifier: GPL-2.0
/* ftrace's events as text, much as its "trace" file has them. */
#include <traceevent/event-parse.h>

#include "base/message.h"
#include "base/set.h"
#include "output/eventlist.h"
#include "output/merge.h"

#define PID_OFFSET 4
#define NS_PER_US 1000
#define US_PER_S 1000000
/* The most that a field's offset and length can say, so that none leads out of a copy. */
#define EVENT_REACH (1 << 17)

struct listing {
	const struct recording *recording;
	const struct event_choice *choice;
	FILE *file;
	u64 seen;
	u64 skipped; /* how many come before the first that is printed */
	int name_width;
	struct tep_handle *parser;
	struct set parsed; /* formats are parsed when first needed, since most never are */
	struct trace_seq text;
	u8 *copy;
};

static char *resolve(void *symbols, unsigned long long *address, char **module)
{
	const struct symbol *symbol = symbols_find(symbols, *address);

	if (!symbol)
		return NULL;
	*address = symbol->start;
	*module = (char *)symbol->module;
	return symbol->name;
}

/* libtraceevent takes it as printk_formats has it, and drops a newline at its end. */
static void add_string(struct tep_handle *parser, const struct ftrace_string *string)
{
	size_t length = strlen(string->text);
	char *quoted;

	length -= length && string->text[length - 1] == '\n';
	/* It looks at the last three bytes, whether or not there are that many. */
	quoted = xasprintf("\"%-2.*s\"", (int)length, string->text);
	tep_register_print_string(parser, quoted, string->address);
	free(quoted);
}

static void begin(struct listing *listing)
{
	const struct recording *recording = listing->recording;

	tep_set_loglevel(TEP_LOG_NONE);
	listing->parser = must(tep_alloc());
	listing->copy = xzalloc(FTRACE_MAX_PAGE_SIZE + EVENT_REACH);
	trace_seq_init(&listing->text);
	tep_set_long_size(listing->parser, sizeof(u64));
	tep_set_function_resolver(listing->parser, resolve, (void *)&recording->kernel_symbols);
	array_for_each(string, &recording->ftrace.strings)
		add_string(listing->parser, string);
	array_for_each(task, &recording->ftrace.names)
		tep_register_comm(listing->parser, task->name, task->tid);
	array_for_each(buffer, &recording->ftrace.buffers)
		if (buffer->name[0] && buffer->cpus.count)
			listing->name_width = max_u64(listing->name_width,
						      strlen(buffer->name) + 2);
}

static struct tep_event *find_format(struct listing *listing, u16 id)
{
	if (set_add(&listing->parsed, id))
		array_for_each(format, &listing->recording->ftrace.formats)
			if (format->id == id)
				tep_parse_event(listing->parser, format->text, strlen(format->text),
						format->system);
	return tep_find_event(listing->parser, id);
}

static int task_of(const struct merged_event *event)
{
	int tid;

	memcpy(&tid, (const u8 *)event->data + PID_OFFSET, sizeof(tid));
	return tid;
}

static void print_instance(const struct listing *listing, const char *name)
{
	fprintf(listing->file, "%*s", listing->name_width - (*name ? (int)strlen(name) + 2 : 0),
		"");
	put_text(name, listing->file);
	fputs(*name ? ": " : "", listing->file);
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

static void describe_time(struct trace_seq *text, const struct merged_event *event)
{
	const char *clock = event->buffer->clock;
	u64 us = (event->time + NS_PER_US / 2) / NS_PER_US;

	if (!strcmp(clock, "x86-tsc") || !strcmp(clock, "counter") || !strcmp(clock, "uptime"))
		trace_seq_printf(text, "%12" PRIu64 ": ", event->time);
	else
		trace_seq_printf(text, "%5" PRIu64 ".%06" PRIu64 ": ", us / US_PER_S,
				 us % US_PER_S);
}

static bool fields_are_within(const struct tep_event *format)
{
	for (const struct tep_format_field *field = format->format.fields; field;
	     field = field->next)
		if ((u32)field->offset > UINT16_MAX || (u32)field->size > UINT16_MAX)
			return false;
	return true;
}

static void describe(struct listing *listing, const struct merged_event *event)
{
	struct tep_record record = { .ts = event->time, .size = (int)event->size };
	struct trace_seq *text = &listing->text;
	struct tep_event *format;
	int tid = task_of(event);
	u16 id;

	memcpy(&id, event->data, sizeof(id));
	format = find_format(listing, id);
	trace_seq_printf(text, "%16s-%-7d [%03u] ", tep_data_comm_from_pid(listing->parser, tid),
			 tid, event->cpu);
	describe_time(text, event);
	if (!format || !fields_are_within(format)) {
		trace_seq_printf(text, "an event of the unknown type %u", id);
		return;
	}
	record.data = memcpy(listing->copy, event->data, event->size);
	trace_seq_printf(text, "%s: ", format->name);
	tep_print_event(listing->parser, text, &record, "%s", TEP_PRINT_INFO);
	memset(listing->copy, 0, event->size);
}

/* An event may have several lines, as a stack does.  Indented, none passes for another event. */
static void print_lines(char *text, FILE *file)
{
	size_t length = strlen(text);

	while (length && text[length - 1] == '\n')
		text[--length] = '\0';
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

static void take_event(void *context, const struct merged_event *event)
{
	struct listing *listing = context;

	if ((listing->choice->tid >= 0 && task_of(event) != listing->choice->tid) ||
	    listing->seen++ < listing->skipped || ferror(listing->file))
		return;
	if (event->lost)
		print_loss(listing, event);
	trace_seq_reset(&listing->text);
	describe(listing, event);
	trace_seq_terminate(&listing->text);
	print_instance(listing, event->buffer->name);
	print_lines(listing->text.buffer, listing->file);
}

u64 eventlist_count(const struct recording *recording, const struct event_choice *choice)
{
	struct listing listing = { recording, choice, .skipped = UINT64_MAX };

	merge_events(recording, choice->cpu, take_event, &listing);
	return listing.seen;
}

void eventlist_print(const struct recording *recording, const struct event_choice *choice,
		     FILE *file)
{
	struct listing listing = { recording, choice, file };

	if (choice->limit) {
		listing.skipped = eventlist_count(recording, choice);
		listing.skipped -= min_u64(listing.skipped, choice->limit);
	}
	begin(&listing);
	merge_events(recording, choice->cpu, take_event, &listing);
	trace_seq_destroy(&listing.text);
	tep_free(listing.parser);
	set_release(&listing.parsed);
	free(listing.copy);
}
