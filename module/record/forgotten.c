// SPDX-License-Identifier: GPL-2.0
/*
 * A table of disjoint ranges, in order of address.  A reader distrusts the code in a range
 * between its first and last times, so merging two ranges loses history but is never wrong.
 */
#include <linux/minmax.h>
#include <linux/string.h>

#include "record/forgotten.h"

static void merge(struct ptsnap_forgotten *range, const struct ptsnap_forgotten *other)
{
	range->start = min(range->start, other->start);
	range->end = max(range->end, other->end);
	range->first = min(range->first, other->first);
	range->last = max(range->last, other->last);
}

/*
 * What merging @range with the next would lose: the bytes between them, which may hold other
 * code, and the nanoseconds by which one's last change moves.  So the libraries that a
 * program started with merge with each other, and not with what a compiler keeps remapping.
 */
static u64 loss_of_merging(const struct ptsnap_forgotten *range)
{
	return range[1].start - range->end + abs((s64)(range[1].last - range->last));
}

/* Add @range to the @count in @table, and return the new count. */
unsigned int pts_forgotten_add(struct ptsnap_forgotten *table, unsigned int count,
			       struct ptsnap_forgotten range)
{
	unsigned int first = 0, end, best = 0, i;

	while (first < count && table[first].end <= range.start)
		first++;
	for (end = first; end < count && table[end].start < range.end; end++)
		merge(&range, &table[end]);
	memmove(table + first + 1, table + end, (count - end) * sizeof(*table));
	table[first] = range;
	count += first + 1 - end;
	if (count <= PTS_MAX_FORGOTTEN)
		return count;

	for (i = 1; i + 1 < count; i++)
		if (loss_of_merging(&table[i]) < loss_of_merging(&table[best]))
			best = i;
	merge(&table[best], &table[best + 1]);
	memmove(table + best + 1, table + best + 2, (count - best - 2) * sizeof(*table));
	return count - 1;
}
