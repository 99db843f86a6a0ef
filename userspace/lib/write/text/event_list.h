/* SPDX-License-Identifier: GPL-2.0 */
/* "ptconvert show": ftrace's events as text, much as tracefs's "trace" file has them. */
#ifndef PTSNAP_WRITE_TEXT_EVENT_LIST_H
#define PTSNAP_WRITE_TEXT_EVENT_LIST_H

#include "recording/recording.h"

struct event_choice {
	int cpu; /* or -1 */
	int tid; /* or -1 */
	u64 limit; /* how many, from the end; 0 for all */
};

/*
 * Count or print the chosen events of ftrace's buffers; counting ignores the limit.  To have the
 * kernel's log among them, call log_events_add() first.
 */
u64 event_list_count(const struct recording *recording, const struct event_choice *choice);
void event_list_print(struct recording *recording, const struct event_choice *choice, FILE *file);

#endif
