/* SPDX-License-Identifier: GPL-2.0 */
/* The words that a report's text and its JSON share. */
#ifndef PTSNAP_REPORT_WORDING_H
#define PTSNAP_REPORT_WORDING_H

#include "report/report.h"

/*
 * Each returns a sentence, which the caller must escape and free.  word_cause()
 * returns NULL if nothing is known of the cause.
 */
char *word_cause(const struct report *report);
char *word_finding(const struct finding *finding);

/* The rest return constants. */
const char *word_check(enum check check);

/* How a function was left, if its callee's frame is of this kind; NULL for a plain call. */
const char *word_left_by(enum frame_kind left_by);

/* The hook that stopped a CPU's trace, as a JSON value and as prose; NULL if none did. */
const char *word_stop_key(const struct stream *stream);
const char *word_stop_phrase(const struct stream *stream);

/* Such as "SIGSEGV, for an access to 0x0".  The caller frees it. */
char *word_kept_signal(const struct ptsnap_kept *signal);

#endif
