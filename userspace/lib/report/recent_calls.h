/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_REPORT_RECENT_CALLS_H
#define PTSNAP_REPORT_RECENT_CALLS_H

#include "base/table.h"
#include "report/report.h"

/* What each open call has called so far.  Zeroed, it is empty. */
struct recent {
	struct table tasks;
	struct table functions; /* one copy of each, so that a call costs only a pointer */
	ARRAY(struct function *) copies;
};

/* A call_fn. */
void recent_take(void *recent, const struct call *call);

/* The last calls of @tid, as far in as its stack's @depth. */
void recent_list(struct recent *recent, int tid, size_t depth, struct recent_calls *calls);
void recent_release(struct recent *recent);

#endif
