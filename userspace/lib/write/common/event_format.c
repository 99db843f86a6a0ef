// SPDX-License-Identifier: GPL-2.0
/* Parsing the formats that a dump has, which libtraceevent trusts. */
#include "base/guard.h"
#include "write/common/event_format.h"

struct parsing {
	struct tep_handle *parser;
	const struct ftrace_format *format;
	size_t size;
	struct tep_event *event;
};

static void parse(void *context)
{
	struct parsing *parsing = context;

	tep_parse_format(parsing->parser, &parsing->event, parsing->format->text, parsing->size,
			 parsing->format->system);
}

static bool fields_are_within(const struct tep_format_field *field)
{
	for (; field; field = field->next)
		if ((u32)field->offset > UINT16_MAX || (u32)field->size > UINT16_MAX)
			return false;
	return true;
}

struct tep_event *eventformat_parse(struct tep_handle *parser, const struct ftrace_format *format,
				    bool whole)
{
	const char *print = whole ? NULL : strstr(format->text, "\nprint fmt: ");
	struct parsing parsing = { parser, format,
				   print ? (size_t)(print + 1 - format->text) :
					   strlen(format->text) };

	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_long_size(parser, sizeof(u64));
	if (!guard_run(parse, &parsing) || !parsing.event ||
	    !fields_are_within(parsing.event->format.common_fields) ||
	    !fields_are_within(parsing.event->format.fields))
		return NULL;
	return parsing.event;
}
