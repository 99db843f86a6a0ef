/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_COMMON_EVENT_FORMAT_H
#define PTSNAP_WRITE_COMMON_EVENT_FORMAT_H

#include <traceevent/event-parse.h>

#include "recording/ftrace.h"

/*
 * Give @format to libtraceevent; its print format too, if @whole.  Returns NULL if it is
 * corrupt.  The library may fault on such a one, and that costs only the format.
 */
struct tep_event *eventformat_parse(struct tep_handle *parser, const struct ftrace_format *format,
				    bool whole);

#endif
