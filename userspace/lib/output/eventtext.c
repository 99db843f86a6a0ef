// SPDX-License-Identifier: GPL-2.0
/* ftrace's events in words, by their print formats. */
#include <traceevent/event-parse.h>

#include "base/set.h"
#include "output/eventtext.h"

/* The most that a field's offset and length can say, so that none leads out of a copy. */
#define EVENT_REACH (1 << 17)

struct describer {
	const struct ftrace *ftrace;
	struct tep_handle *parser;
	struct set parsed; /* formats are parsed when first needed, since most never are */
	struct trace_seq text;
	u8 copy[FTRACE_MAX_PAGE_SIZE + EVENT_REACH];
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

struct describer *describer_create(const struct recording *recording)
{
	struct describer *describer = xzalloc(sizeof(*describer));

	tep_set_loglevel(TEP_LOG_NONE);
	describer->ftrace = &recording->ftrace;
	describer->parser = must(tep_alloc());
	trace_seq_init(&describer->text);
	tep_set_long_size(describer->parser, sizeof(u64));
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
	set_release(&describer->parsed);
	free(describer);
}

static struct tep_event *find_format(struct describer *describer, u16 id)
{
	if (set_add(&describer->parsed, id))
		array_for_each(format, &describer->ftrace->formats)
			if (format->id == id)
				tep_parse_event(describer->parser, format->text,
						strlen(format->text), format->system);
	return tep_find_event(describer->parser, id);
}

static bool fields_are_within(const struct tep_event *format)
{
	for (const struct tep_format_field *field = format->format.fields; field;
	     field = field->next)
		if ((u32)field->offset > UINT16_MAX || (u32)field->size > UINT16_MAX)
			return false;
	return true;
}

struct event_text describe_event(struct describer *describer, const struct merged_event *event)
{
	struct tep_record record = { .ts = event->time, .size = (int)event->size };
	struct trace_seq *text = &describer->text;
	struct tep_event *format;
	u16 id;

	memcpy(&id, event->data, sizeof(id));
	format = find_format(describer, id);
	trace_seq_reset(text);
	if (format && fields_are_within(format)) {
		record.data = memcpy(describer->copy, event->data, event->size);
		tep_print_event(describer->parser, text, &record, "%s", TEP_PRINT_INFO);
		memset(describer->copy, 0, event->size);
	} else {
		trace_seq_printf(text, "its format, number %u, is missing or corrupt", id);
	}
	while (text->len && text->buffer[text->len - 1] == '\n')
		text->len--;
	trace_seq_terminate(text);
	return (struct event_text){ tep_data_comm_from_pid(describer->parser, event->tid),
				    format ? format->name : "unknown", text->buffer };
}
