// SPDX-License-Identifier: GPL-2.0
/* A sorted array of disjoint ranges, each with its offset in a file. */
#include "base/spans.h"

void spans_add(struct spans *spans, u64 start, u64 size, u64 offset)
{
	if (start + size > start)
		*array_push(&spans->all) = (struct span){ start, start + size, offset };
}

static int compare_spans(const void *a, const void *b)
{
	const struct span *first = a, *second = b;

	if (first->start != second->start)
		return compare_u64(first->start, second->start);
	return compare_u64(second->offset, first->offset);
}

void spans_finish(struct spans *spans)
{
	size_t kept = 0;
	u64 end = 0;

	array_sort(&spans->all, compare_spans);
	array_for_each(span, &spans->all) {
		u64 start = max_u64(span->start, end);

		if (span->end <= end)
			continue;
		end = span->end;
		spans->all.items[kept++] = (struct span){ start, end,
							  span->offset + start - span->start };
	}
	spans->all.count = kept;
}

const struct span *spans_from(const struct spans *spans, u64 position)
{
	size_t low = 0, high = spans->all.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (spans->all.items[middle].end > position)
			high = middle;
		else
			low = middle + 1;
	}
	return low < spans->all.count ? &spans->all.items[low] : NULL;
}

bool spans_hold(const struct spans *spans, u64 position)
{
	const struct span *span = spans_from(spans, position);

	return span && span->start <= position;
}
