/* SPDX-License-Identifier: GPL-2.0 */
/* A set of numbers below a fixed size, in which the next member is quick to find. */
#ifndef PTSNAP_VALUES_BITSET_H
#define PTSNAP_VALUES_BITSET_H

#include "base/alloc.h"

#define BITSET_LEVELS 3

/* A bit of each higher level says that a word of the level below is not zero. */
struct bitset {
	u64 *levels[BITSET_LEVELS];
	u32 size;
};

void bitset_init(struct bitset *set, u32 size);
void bitset_release(struct bitset *set);
void bitset_copy(struct bitset *to, const struct bitset *from);
void bitset_put(struct bitset *set, u32 number, bool is_member);

/* Returns the least member from @from up to @end, or @end if there is none. */
u32 bitset_next(const struct bitset *set, u32 from, u32 end);

#endif
