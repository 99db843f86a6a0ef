/* SPDX-License-Identifier: GPL-2.0 */
/* A set of numbers: a hash table whose values mean nothing. */
#ifndef PTSNAP_BASE_SET_H
#define PTSNAP_BASE_SET_H

#include "base/table.h"

/* A zeroed set is empty. */
struct set {
	struct table members;
};

static inline bool set_has(const struct set *set, u64 number)
{
	return table_get(&set->members, number);
}

/* Returns false if @number was in the set already. */
static inline bool set_add(struct set *set, u64 number)
{
	size_t before = set->members.count;

	/* The value is never read, and only has to differ from NULL. */
	table_put(&set->members, number, set);
	return set->members.count > before;
}

static inline void set_release(struct set *set)
{
	table_release(&set->members, NULL);
}

#endif
