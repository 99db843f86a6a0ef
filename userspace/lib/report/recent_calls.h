/* SPDX-License-Identifier: GPL-2.0 */
/* Collecting a stream's calls as it is decoded, and condensing the last of them for a report. */
#ifndef PTSNAP_REPORT_RECENT_CALLS_H
#define PTSNAP_REPORT_RECENT_CALLS_H

#include "base/table.h"
#include "report/report.h"

/* For each task, its open calls and what each has called so far.  Zeroed, it is empty. */
struct call_history {
	struct table tasks; /* by tid */
	struct table functions; /* by address: one copy of each, so that a call costs a pointer */
	ARRAY(struct function *) copies; /* all of those, to free them */
};

/* Add @call to a struct call_history.  This is a call_fn. */
void recent_calls_take(void *history, const struct call *call);

/* Fill the empty @calls with the last calls of @tid, by its functions from depth @floor to @depth. */
void recent_calls_list(struct call_history *history, int tid, size_t floor, size_t depth,
		       struct recent_calls *calls);
void recent_calls_release(struct call_history *history);

#endif
