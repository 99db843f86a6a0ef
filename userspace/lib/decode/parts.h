/* SPDX-License-Identifier: GPL-2.0 */
/* Decoding one stream on many threads. */
#ifndef PTSNAP_DECODE_PARTS_H
#define PTSNAP_DECODE_PARTS_H

#include "decode/flow.h"

/* @take is at most this many calls ahead of @after. */
#define PARTS_MAX_LEAD 4

/*
 * What is done with the batches.  Each function is called once at a time and in order, but on
 * any thread, while other threads decode or call the other.
 */
struct parts_consumer {
	flow_batch_fn take;
	void (*after)(void *context); /* follows each call of @take; or NULL */
	void *context;
};

/* Returns how many threads will decode @size bytes of trace. */
size_t parts_threads(size_t size);

/*
 * Decode @stream from the PSB at @offset to the one at @end.  The steps are the same with any
 * number of threads.  Their blocks last until this returns, but those from different threads
 * may have the same serial number.
 */
void parts_decode(struct recording *recording, const struct stream *stream, size_t offset,
		  size_t end, enum flow_detail detail, const struct parts_consumer *consumer);

#endif
