// SPDX-License-Identifier: GPL-2.0
/* Numbers on a command line. */
#include <ctype.h>
#include <errno.h>

#include "base/number.h"

bool parse_number(const char *text, u64 min, u64 max, u64 *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, 10);
	return isdigit((u8)*text) && !*end && !errno && *number >= min && *number <= max;
}
