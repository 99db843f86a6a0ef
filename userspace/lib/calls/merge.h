/* SPDX-License-Identifier: GPL-2.0 */
/* The calls of several streams, in order of time. */
#ifndef PTSNAP_CALLS_MERGE_H
#define PTSNAP_CALLS_MERGE_H

#include "calls/search.h"

typedef void (*merged_call_fn)(void *context, const struct stream *stream, const struct call *call);

/*
 * Give @take the calls that @query keeps of the @count @streams.  Its limit is for all of them
 * together.  With a limit, each stream's depths count from its outermost call that is kept.
 */
void calls_merge(struct recording *recording, const struct stream *const *streams, size_t count,
		 const struct call_query *query, merged_call_fn take, void *context);

#endif
