/* SPDX-License-Identifier: GPL-2.0 */
/* Each of these adds what it finds to a report's findings. */
#ifndef PTSNAP_REPORT_FINDINGS_H
#define PTSNAP_REPORT_FINDINGS_H

#include "report/final_stack.h"

/* Each bad branch that the stack shows, as far in as @depth. */
void findings_collect(struct report *report, const struct final_stack *final, size_t depth);

/* A stack overflow.  @backtrace is that of @final, and not yet shortened. */
void overflow_find(struct report *report, const struct final_stack *final,
		   const struct backtrace *backtrace);

/* A C++ exception that ended the first stream. */
void exceptions_find(struct report *report);

/* Deadlocks and leaked locks, among all the threads or tasks. */
void locks_find(struct report *report);

void finding_release(struct finding *finding);

#endif
