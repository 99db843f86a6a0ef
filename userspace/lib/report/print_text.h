/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_REPORT_PRINT_TEXT_H
#define PTSNAP_REPORT_PRINT_TEXT_H

#include "report/report.h"

enum report_length {
	REPORT_BRIEF, /* the crash and the way to it, as a conversion prints them */
	REPORT_USUAL,
	REPORT_WHOLE, /* with no frame of the first backtrace folded or left out */
};

void report_print_text(const struct report *report, enum report_length length, FILE *file);

#endif
