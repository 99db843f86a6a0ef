/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing the thread, CPU or task that a report is about, and those that it lists besides. */
#ifndef PTSNAP_REPORT_SUBJECT_H
#define PTSNAP_REPORT_SUBJECT_H

#include "report/report.h"

struct subjects {
	ARRAY(struct subject) all;
};

/*
 * List all that @report has something to say of, with first the one that @options choose, or else
 * the one that crashed or hung.  Returns false if neither is known, and the first is a guess.  The
 * caller frees all.items.
 */
bool subjects_list(struct report *report, const struct report_options *options,
		   struct subjects *subjects);

/* Does @recording have the saved registers of the thread @tid, or if that is -1 of @cpu? */
bool subject_exists(const struct recording *recording, int tid, int cpu);

/* Returns the saved registers of @subject, or NULL.  They may be put in @room. */
const struct thread_state *subject_thread(const struct recording *recording,
					  const struct subject *subject, struct thread_state *room);

#endif
