/* SPDX-License-Identifier: GPL-2.0 */
/* The frames by which a runtime ends a program, which say nothing of why. */
#ifndef PTSNAP_REPORT_ABORT_PATH_H
#define PTSNAP_REPORT_ABORT_PATH_H

#include "report/report.h"

/*
 * If the frames from @first on are those of abort() or the like, mark them as aftermath, up to
 * the program's own function that led there.  Returns the index of that, or else @first.
 */
size_t abort_path_mark(struct recording *recording, struct backtrace *backtrace, size_t first);

/* Is a function that matches one of the @count @patterns among the aftermath? */
bool abort_path_has(const struct backtrace *backtrace, const char *const *patterns, size_t count);

#endif
