/* SPDX-License-Identifier: GPL-2.0 */
/* Which registers have a function's arguments and its result: by its DWARF, or else by its code. */
#ifndef PTSNAP_VALUES_PROTOTYPE_H
#define PTSNAP_VALUES_PROTOTYPE_H

#include "values/history.h"

#define MAX_PARAMETERS 6

struct parameter {
	const char *name; /* or NULL; it lasts as long as the recording */
	u8 reg;
	u8 bits; /* 0 for a result that there is not */
	bool is_signed;
};

struct prototype {
	struct parameter parameters[MAX_PARAMETERS];
	size_t count;
	bool has_more; /* others are not in general registers */
	struct parameter result;
};

/* The function is entered at @position.  @prototype must be zero. */
void prototype_find(struct prototype *prototype, const struct history *history, u32 position);

#endif
