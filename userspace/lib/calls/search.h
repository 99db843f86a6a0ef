/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing some of a stream's calls: by task, by function, by depth, and then the last of those. */
#ifndef PTSNAP_CALLS_SEARCH_H
#define PTSNAP_CALLS_SEARCH_H

#include "calls/last_calls.h"

struct call_query {
	int tid; /* the only task to keep, or -1 */
	const char
		*function; /* a shell pattern: keep only its calls, and what they call; or NULL */
	u64 depth; /* keep so many levels, from each call of @function or else from the outermost; 0 for all */
	u64 limit; /* keep the last so many of what is left; 0 for all */
	/* What gives the calls in place of calls_decode(), or NULL. */
	void (*source)(struct recording *recording, const struct stream *stream, u64 limit,
		       call_fn take, void *context);
};

/* To start, set the first three members and zero the rest. */
struct call_filter {
	const struct call_query *query;
	call_fn take;
	void *context;
	struct table tasks; /* the open calls of each, by tid */
	struct table verdicts; /* whether each function matches, by its address */
};

/* Pass @call on, if the query keeps it apart from its limit.  This is a call_fn. */
void call_filter_take(void *filter, const struct call *call);
void call_filter_release(struct call_filter *filter);

/* Give @take all the calls of @stream that @query keeps, whatever its limit. */
void calls_search(struct recording *recording, const struct stream *stream,
		  const struct call_query *query, call_fn take, void *context);

/* Fill @last with those that it keeps within its limit.  Free that with last_calls_release(). */
void calls_search_last(struct recording *recording, const struct stream *stream,
		       const struct call_query *query, struct last_calls *last);

#endif
