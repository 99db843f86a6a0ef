/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BASE_NUMBER_H
#define PTSNAP_BASE_NUMBER_H

#include "base/base.h"

/* A whole decimal number from @min to @max, with nothing around it. */
bool parse_number(const char *text, u64 min, u64 max, u64 *number);

#endif
