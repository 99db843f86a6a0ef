// SPDX-License-Identifier: GPL-2.0
#include "write/common/event_format.h"

/* event_text.c pads an event's copy for offsets and sizes of up to 16 bits. */
static bool fields_fit_16_bits(const struct tep_format_field *field)
{
	for (; field; field = field->next)
		if ((u32)field->offset > UINT16_MAX || (u32)field->size > UINT16_MAX)
			return false;
	return true;
}

struct tep_event *event_format_parse(struct tep_handle *parser, const struct ftrace_format *format,
				     bool fields_only)
{
	const char *print = fields_only ? strstr(format->text, "\nprint fmt: ") : NULL;
	size_t size = print ? (size_t)(print + 1 - format->text) : strlen(format->text);
	struct tep_event *event = NULL;

	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_long_size(parser, sizeof(u64));
	tep_parse_format(parser, &event, format->text, size, format->system);
	if (!event || !fields_fit_16_bits(event->format.common_fields) ||
	    !fields_fit_16_bits(event->format.fields))
		return NULL;
	return event;
}
