/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_TEXT_EVENT_LIST_H
#define PTSNAP_WRITE_TEXT_EVENT_LIST_H

#include "recording/recording.h"

struct event_choice {
	int cpu; /* or -1 */
	int tid; /* or -1 */
	u64 limit; /* how many, from the end; 0 for all */
};

/* Both go by ftrace's buffers; logbuffer_add() puts the log among those. */
u64 eventlist_count(const struct recording *recording, const struct event_choice *choice);
void eventlist_print(struct recording *recording, const struct event_choice *choice, FILE *file);

#endif
