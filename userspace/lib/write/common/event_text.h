/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_COMMON_EVENT_TEXT_H
#define PTSNAP_WRITE_COMMON_EVENT_TEXT_H

#include "write/common/event_merge.h"

/* An event in words.  They are untrusted, and last until the next is described. */
struct event_text {
	const char *task; /* "<...>" if ftrace did not keep its name */
	const char *name;
	char *text; /* may have several lines, but ends in none */
};

struct describer;

struct describer *describer_create(struct recording *recording);
void describer_destroy(struct describer *describer);

/* For each event that merge_events() gives; logbuffer_add() puts the log among those. */
struct event_text describe_event(struct describer *describer, const struct merged_event *event);

#endif
