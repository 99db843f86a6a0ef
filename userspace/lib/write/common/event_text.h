/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turning ftrace's events into text, by the print formats that the dump holds.  Events go in
 * one at a time and are printed in batches, so each text comes back later, through a callback.
 */
#ifndef PTSNAP_WRITE_COMMON_EVENT_TEXT_H
#define PTSNAP_WRITE_COMMON_EVENT_TEXT_H

#include "write/common/event_merge.h"

/* These strings are untrusted, and last only until the callback returns. */
struct event_text {
	const char *task; /* "<...>" if ftrace did not keep the task's name */
	const char *name; /* of the event */
	char *text; /* may have several lines, but no final newline; the callback may change it */
};

/* Gets every event that was added, in the same order, but with no event->data. */
typedef void event_text_fn(void *context, const struct merged_event *event,
			   const struct event_text *text);

struct event_printer;

/* An event that cannot be printed gets a text that says so, and is a loss in @recording. */
struct event_printer *event_printer_create(struct recording *recording, event_text_fn *take,
					   void *context);

/* Queue an event from merge_events(). */
void event_printer_add(struct event_printer *printer, const struct merged_event *event);

/* Pass on the events that are still queued, and free @printer. */
void event_printer_finish(struct event_printer *printer);

#endif
