/* SPDX-License-Identifier: GPL-2.0 */
/* Finding a crash's root cause, by following its bad value back through the recovered ones. */
#ifndef PTSNAP_CAUSE_CAUSE_H
#define PTSNAP_CAUSE_CAUSE_H

#include "report/report.h"
#include "values/history.h"

/* Fill in report->root_cause.  With @whole, look as far back as values can be recovered. */
void cause_find(struct report *report, bool whole);

/*
 * Set @end to the first fault of @report's crash, with the registers there in @state.  Returns
 * false if those are not known.
 */
bool cause_find_end(const struct report *report, struct history_end *end,
		    struct thread_state *state);

#endif
