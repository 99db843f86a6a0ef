/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_REPORT_PRINT_JSON_H
#define PTSNAP_REPORT_PRINT_JSON_H

#include "report/report.h"

/* Print the whole report as one JSON object. */
void report_print_json(const struct report *report, FILE *file);

#endif
