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
char *word_finding(const struct report *report, const struct finding *finding);

/* One line that tells this crash from others. */
char *word_summary(const struct report *report);

/* The exception's type and the message, or NULL if neither is known.  It may have many lines. */
char *word_abort(const struct abort_message *message);

/* Such as "serve at server.c:12", for the innermost of the program's own functions at @place. */
char *word_place(struct recording *recording, const struct place *place);

/* The rest return constants. */
const char *word_check(enum check check);
const char *word_source(enum frame_source source);

/* How a function was left, if its callee's frame is of this kind; NULL for a plain call. */
const char *word_left_by(enum frame_kind left_by);

/* The hook that stopped a CPU's trace, as a JSON value and as prose; NULL if none did. */
const char *word_stop_key(const struct stream *stream);
const char *word_stop_phrase(const struct stream *stream);

/* Such as "SIGSEGV, for an access to 0x0".  The caller frees it. */
char *word_kept_signal(const struct ptsnap_kept *signal);

#endif
