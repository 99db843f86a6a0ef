/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_OUTPUT_REPORTJSON_H
#define PTSNAP_OUTPUT_REPORTJSON_H

#include "report/report.h"

void reportjson_print(const struct report *report, FILE *file);

#endif
