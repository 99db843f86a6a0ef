// SPDX-License-Identifier: GPL-2.0
/* A set of numbers, in the C library's search tree. */
#include <search.h>

#include "base/alloc.h"
#include "base/set.h"

bool set_has(const struct set *set, u64 number)
{
	return tfind(&number, &set->tree, compare_u64_at);
}

bool set_add(struct set *set, u64 number)
{
	if (set_has(set, number))
		return false;
	must(tsearch(xmemdup(&number, sizeof(number)), &set->tree, compare_u64_at));
	return true;
}

void set_release(struct set *set)
{
	tdestroy(set->tree, free);
	set->tree = NULL;
}
