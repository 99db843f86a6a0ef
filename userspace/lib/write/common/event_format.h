/* SPDX-License-Identifier: GPL-2.0 */
/* Parsing the format of an ftrace event with libtraceevent. */
#ifndef PTSNAP_WRITE_COMMON_EVENT_FORMAT_H
#define PTSNAP_WRITE_COMMON_EVENT_FORMAT_H

#include <traceevent/event-parse.h>

#include "recording/ftrace.h"

/*
 * Add @format to @parser, which owns the result.  With @fields_only, its "print fmt" is left
 * out.  Returns NULL if the format is corrupt.
 *
 * libtraceevent trusts a format and can crash on it.  Parse one that comes from a dump only
 * in a worker's child; see base/worker.h.
 */
struct tep_event *event_format_parse(struct tep_handle *parser, const struct ftrace_format *format,
				     bool fields_only);

#endif
