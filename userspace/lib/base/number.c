// SPDX-License-Identifier: GPL-2.0
/* Numbers as people type and read them, the same in every locale. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>

#include "base/number.h"

bool parse_number(const char *text, u64 min, u64 max, u64 *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, 10);
	return isdigit((u8)*text) && !*end && !errno && *number >= min && *number <= max;
}

const char *units_count(u64 count, char text[UNITS_SIZE])
{
	char digits[UNITS_SIZE], *to = text;
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*to++ = ',';
		*to++ = digits[i];
	}
	*to = '\0';
	return text;
}

const char *units_time(u64 ns, char text[UNITS_SIZE])
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double value = (double)ns;
	size_t unit = 0;

	for (; value >= 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	snprintf(text, UNITS_SIZE, "%.*f %s",
		 !unit || value >= 100 ? 0 :
		 value >= 10	       ? 1 :
					 2,
		 value, units[unit]);
	return text;
}
