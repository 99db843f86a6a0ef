/* SPDX-License-Identifier: GPL-2.0 */
/* Printing a backtrace as text. */
#ifndef PTSNAP_REPORT_PRINT_BACKTRACE_H
#define PTSNAP_REPORT_PRINT_BACKTRACE_H

#include "report/printer.h"

/* Print about @limit lines, with the runtime's frames folded; or if that is 0, every frame. */
void print_backtrace(const struct printer *printer, const struct stream_report *summary,
		     size_t limit);

#endif
