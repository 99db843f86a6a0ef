/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BASE_UNITS_H
#define PTSNAP_BASE_UNITS_H

#include "base/base.h"

#define UNITS_SIZE 32

/* Numbers for a person to read.  Each returns @text. */
const char *units_count(u64 count, char text[UNITS_SIZE]); /* "1,234,567" */
const char *units_time(u64 ns, char text[UNITS_SIZE]); /* "1.23 ms" */

#endif
