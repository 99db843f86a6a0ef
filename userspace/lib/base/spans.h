/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BASE_SPANS_H
#define PTSNAP_BASE_SPANS_H

#include "base/alloc.h"

/* The bytes from @start to @end are at @offset in a file. */
struct span {
	u64 start;
	u64 end;
	u64 offset;
};

/* Zeroed, it is empty.  Add to it, finish it, and only then search it. */
struct spans {
	ARRAY(struct span) all;
};

void spans_add(struct spans *spans, u64 start, u64 size, u64 offset);

/* Of two that overlap, the one that starts first stays whole, or else the later in the file. */
void spans_finish(struct spans *spans);

/* The first that ends after @position, or NULL. */
const struct span *spans_from(const struct spans *spans, u64 position);
bool spans_hold(const struct spans *spans, u64 position);

#endif
