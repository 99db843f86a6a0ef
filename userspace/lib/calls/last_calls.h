/* SPDX-License-Identifier: GPL-2.0 */
/* A bounded queue that keeps the last calls of a stream, and the callers that they are in. */
#ifndef PTSNAP_CALLS_LAST_CALLS_H
#define PTSNAP_CALLS_LAST_CALLS_H

#include "calls/call.h"

/* To start, set the first three members and zero the rest. */
struct last_calls {
	u64 limit; /* how many calls to keep */
	bool only_tid; /* keep only the calls of the task @tid */
	int tid;
	u64 kept; /* calls in the queue; their returns are not counted */
	u64 dropped; /* older calls that were decoded, and did not fit */
	size_t skipped; /* bytes at the start of the trace that were not decoded */
	ARRAY(struct call) queue;
	size_t first; /* the index in @queue of the oldest entry that is kept */
	ARRAY(struct call) open; /* dropped calls that had not returned by then */
};

/* Add @call, and drop the oldest if there are too many.  This is a call_fn. */
void last_calls_take(void *last, const struct call *call);

/* Fill @last from @stream, decoding only as much of its end as that takes. */
void last_calls_decode(struct last_calls *last, struct recording *recording,
		       const struct stream *stream);

/* Give @take the callers that the kept calls are in, and then those calls, oldest first. */
void last_calls_replay(const struct last_calls *last, call_fn take, void *context);

/* Free the calls.  @last keeps its first three members, and can be used again. */
void last_calls_release(struct last_calls *last);

#endif
