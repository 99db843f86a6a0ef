/* SPDX-License-Identifier: GPL-2.0 */
/* Parsing and formatting numbers for people. */
#ifndef PTSNAP_BASE_NUMBER_H
#define PTSNAP_BASE_NUMBER_H

#include "base/base.h"

/* Parse a whole decimal number from @min to @max, with nothing around it. */
bool parse_number(const char *text, u64 min, u64 max, u64 *number);

#define UNITS_SIZE 32

/* Format a number for a person to read.  Each returns @text. */
const char *units_count(u64 count, char text[UNITS_SIZE]); /* "1,234,567" */
const char *units_time(u64 ns, char text[UNITS_SIZE]); /* "1.23 ms" */

#endif
