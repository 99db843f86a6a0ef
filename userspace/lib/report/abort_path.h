/* SPDX-License-Identifier: GPL-2.0 */
/* The frames of a fault's handler, and those by which a runtime aborts.  Neither says why. */
#ifndef PTSNAP_REPORT_ABORT_PATH_H
#define PTSNAP_REPORT_ABORT_PATH_H

#include "report/final_stack.h"

/*
 * Mark those of the first stream, whose stack is @final, as aftermath, and fill in the report's first
 * fault and abort.  Returns the program's own frame that aborted, or NULL.
 */
const struct backtrace_frame *abort_path_find(struct report *report,
					      const struct final_stack *final);

/* Is a function that matches one of the @count @patterns among the aftermath? */
bool abort_path_has(const struct backtrace *backtrace, const char *const *patterns, size_t count);

#endif
