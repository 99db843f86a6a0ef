/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_REPORT_PRINT_TEXT_H
#define PTSNAP_REPORT_PRINT_TEXT_H

#include "report/report.h"

/* On one screen.  If @brief, only the crash itself. */
void reporttext_print(const struct report *report, bool brief, FILE *file);

#endif
