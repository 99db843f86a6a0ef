/* SPDX-License-Identifier: GPL-2.0 */
/* What a report says of the moments whose trace the module kept. */
#ifndef PTSNAP_REPORT_EARLIER_H
#define PTSNAP_REPORT_EARLIER_H

#include "report/report.h"

/* If the first stream is in the handler of a fault, make the report about that fault too. */
void earlier_add_fault(struct report *report);

/* Add to report->earlier each oops that the kernel survived, and each stall. */
void earlier_add_crashes(struct report *report);

/* Does the trace of @stall, a report of one, surely reach back to where the stall began? */
bool earlier_has_start(const struct report *stall);

#endif
