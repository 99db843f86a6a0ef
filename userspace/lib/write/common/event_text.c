// SPDX-License-Identifier: GPL-2.0
/* ftrace's events in words, by their print formats. */

#include <sys/mman.h>

#include "base/guard.h"
#include "base/set.h"
#include "base/table.h"
#include "write/common/event_format.h"
#include "write/common/event_text.h"

/* The most that a field's offset and length can say, so that none leads out of a copy. */
#define EVENT_REACH (1 << 17)
/* A print format can ask for more, and then meets a page that cannot be read. */
#define COPIES_SIZE (FTRACE_MAX_PAGE_SIZE + EVENT_REACH)

/* After so many, it is the format that is corrupt and not an event. */
#define MAX_FAULTS 16

struct describer {
	struct recording *recording;
	struct tep_handle *parser;
	struct set parsed; /* formats are parsed when first needed, since most never are */
	struct table formats; /* those of them that are sound, by id */
	struct tep_record record;
	struct trace_seq text;
	u8 *copies; /* an event ends where the zeros of EVENT_REACH begin */
	u8 faults[UINT16_MAX + 1]; /* by id */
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

struct describer *describer_create(struct recording *recording)
{
	struct describer *describer = xzalloc(sizeof(*describer));

	describer->recording = recording;
	describer->parser = must(tep_alloc());
	describer->copies = mmap(NULL, COPIES_SIZE + PAGE_BYTES, PROT_NONE,
				 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (mprotect(describer->copies, COPIES_SIZE, PROT_READ | PROT_WRITE))
		must(NULL);
	trace_seq_init(&describer->text);
	tep_set_function_resolver(describer->parser, resolve, (void *)&recording->kernel_symbols);
	array_for_each(string, &recording->ftrace.strings)
		add_string(describer->parser, string);
	array_for_each(task, &recording->ftrace.names)
		tep_register_comm(describer->parser, task->name, task->tid);
	return describer;
}

void describer_destroy(struct describer *describer)
{
	trace_seq_destroy(&describer->text);
	tep_free(describer->parser);
	munmap(describer->copies, COPIES_SIZE + PAGE_BYTES);
	set_release(&describer->parsed);
	table_release(&describer->formats, NULL);
	free(describer);
}

static void parse_format(struct describer *describer, const struct ftrace_format *format)
{
	struct tep_event *parsed = eventformat_parse(describer->parser, format, true);

	if (!parsed) {
		recording_miss(
			describer->recording,
			"the format of the event %s is corrupt, so at most its fields are shown",
			format->name);
		parsed = eventformat_parse(describer->parser, format, false);
	}
	if (parsed)
		table_put(&describer->formats, format->id, parsed);
}

static struct tep_event *find_format(struct describer *describer, u16 id)
{
	if (set_add(&describer->parsed, id))
		array_for_each(format, &describer->recording->ftrace.formats)
			if (format->id == id && !table_get(&describer->formats, id))
				parse_format(describer, format);
	return table_get(&describer->formats, id);
}

static void print_record(void *context)
{
	struct describer *describer = context;

	tep_print_event(describer->parser, &describer->text, &describer->record, "%s",
			TEP_PRINT_INFO);
}

static void print_event(struct describer *describer, const struct tep_event *format,
			const struct merged_event *event)
{
	u8 *copy = describer->copies + FTRACE_MAX_PAGE_SIZE - align_up(event->size, sizeof(u64));
	u8 *faults = &describer->faults[(u16)format->id];

	describer->record = (struct tep_record){ .ts = event->time,
						 .size = (int)event->size,
						 .data = memcpy(copy, event->data, event->size) };
	if (*faults == MAX_FAULTS || !guard_run(print_record, describer)) {
		*faults += *faults < MAX_FAULTS;
		trace_seq_reset(&describer->text);
		trace_seq_puts(&describer->text, "it or its print format is corrupt");
		recording_miss(
			describer->recording,
			"the format of the event %s fails on some; 'trace-cmd report -R' gives their fields",
			format->name);
	}
	memset(copy, 0, event->size);
}

struct event_text describe_event(struct describer *describer, const struct merged_event *event)
{
	struct trace_seq *text = &describer->text;
	struct tep_event *format;
	u16 id;

	memcpy(&id, event->data, sizeof(id));
	format = find_format(describer, id);
	trace_seq_reset(text);
	if (format)
		print_event(describer, format, event);
	else
		trace_seq_printf(text, "its format, number %u, is missing or corrupt", id);
	while (text->len && text->buffer[text->len - 1] == '\n')
		text->len--;
	trace_seq_terminate(text);
	return (struct event_text){ tep_data_comm_from_pid(describer->parser, event->tid),
				    format ? format->name : "unknown", text->buffer };
}
