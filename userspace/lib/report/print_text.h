/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_REPORT_PRINT_TEXT_H
#define PTSNAP_REPORT_PRINT_TEXT_H

#include "report/report.h"

/* Print the report as text.  With @brief, print only the crash, its backtrace and last calls. */
void report_print_text(const struct report *report, bool brief, FILE *file);

#endif
