/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_REPORT_WORDING_H
#define PTSNAP_REPORT_WORDING_H

#include "report/report.h"

/* The sentences that both forms of a report have.  They are not yet escaped; the caller frees them. */

/* NULL if nothing is known of it. */
char *word_cause(const struct report *report);
char *word_finding(const struct finding *finding);

/* These are constants. */
const char *word_check(enum check check);
const char *word_link(enum frame_kind link); /* NULL for a call */
const char *word_stop(const struct stream *stream);
const char *word_stopper(
	const struct stream *stream); /* NULL unless it is a crashed kernel's CPU */

/* How many instructions a whole trace has, which is an estimate if some was skipped. */
u64 stream_report_instructions(const struct stream_report *account);

/* Nanoseconds from @tsc to the end of the trace; 0 if the clock is unknown. */
u64 stream_report_age(const struct report *report, const struct stream_report *account, u64 tsc);

#endif
