/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A map from ranges of positions to offsets in a file.  The positions may be addresses, or
 * offsets in the file that a flattened dump stands for.
 */
#ifndef PTSNAP_BASE_SPANS_H
#define PTSNAP_BASE_SPANS_H

#include "base/alloc.h"

/* The bytes from @start to @end are at @offset in a file. */
struct span {
	u64 start;
	u64 end;
	u64 offset;
};

/* A zeroed map is empty.  Add to it, call spans_finish(), and only then search it. */
struct spans {
	ARRAY(struct span) all;
};

/* A range that is empty, or that wraps past 2^64, is ignored. */
void spans_add(struct spans *spans, u64 start, u64 size, u64 offset);

/*
 * Sort the spans and trim their overlaps.  The span that starts first keeps the bytes that
 * two share.  If they start together, the one that is later in the file does.
 */
void spans_finish(struct spans *spans);

/* Returns the span that holds @position, or else the next one, or else NULL. */
const struct span *spans_from(const struct spans *spans, u64 position);
bool spans_hold(const struct spans *spans, u64 position);

#endif
