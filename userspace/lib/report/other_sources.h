/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing between the trace, the saved stack and the kernel's log, for a backtrace. */
#ifndef PTSNAP_REPORT_OTHER_SOURCES_H
#define PTSNAP_REPORT_OTHER_SOURCES_H

#include "report/fault.h"

/*
 * Complete the backtrace in @summary, which has that of the trace from @crash outwards.  If the
 * trace does not show where its subject ended, replace that, set @fault, and return true.
 */
bool other_sources_add(const struct report *report, struct stream_report *summary,
		       const struct final_stack *final, struct crash_site crash,
		       struct fault *fault);

#endif
