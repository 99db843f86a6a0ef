/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_REPORT_LOG_FAULT_H
#define PTSNAP_REPORT_LOG_FAULT_H

#include "report/report.h"

/* Replace the report's fault by that of the crash whose first line is at @headline, if any. */
void logfault_find(struct report *report, size_t headline);

#endif
