/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_CALLS_LAST_CALLS_H
#define PTSNAP_CALLS_LAST_CALLS_H

#include "calls/call.h"

/* The last calls of a run of them. */
struct last_calls {
	u64 limit;
	bool only_one; /* of a CPU's tasks, which is @tid */
	int tid;
	u64 kept; /* calls, each of which may also have a return */
	u64 dropped;
	size_t skipped; /* bytes of trace before them all, which were not decoded */
	ARRAY(struct call) queue;
	size_t first; /* in @queue */
	ARRAY(struct call) open; /* dropped calls that had not yet returned */
};

/* A call_fn, whose context is a tail that is zero but for its first three members. */
void last_calls_take(void *tail, const struct call *call);

/* Decodes only as much of the stream's end as it takes to fill @tail. */
void last_calls_decode(struct last_calls *tail, struct recording *recording,
		       const struct stream *stream);

/* Oldest first, led by the callers that the kept calls are nested in. */
void last_calls_replay(const struct last_calls *tail, call_fn take, void *context);
void last_calls_release(struct last_calls *tail);

#endif
