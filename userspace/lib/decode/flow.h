/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The decoder.  From a stream's packets and the code that ran, it works out the
 * control flow, as batches of steps.  It never fails: what cannot be decoded becomes
 * a FLOW_GAP.
 */
#ifndef PTSNAP_DECODE_FLOW_H
#define PTSNAP_DECODE_FLOW_H

#include "decode/batch.h"

/*
 * Decode @stream from the PSB at @offset to its end, and call @take for each step and each
 * block.  This is the simplest way, and the slowest.
 */
void flow_decode(const struct recording *recording, const struct stream *stream, size_t offset,
		 struct image *image, flow_fn take, void *context);

/*
 * A decoder that can be given parts of a stream in any order.  A part goes from the PSB at
 * @offset to a later PSB or the stream's end, and may be as short as one period.  So a
 * caller can go backwards with packets_find_previous_psb().
 */
struct flow;

struct flow *flow_create(const struct recording *recording, const struct stream *stream,
			 struct image *image, enum flow_detail detail, flow_batch_fn take,
			 void *context);
void flow_destroy(struct flow *flow);

/* Give a part's steps to the callback.  Adjacent parts give the same steps as one. */
void flow_run(struct flow *flow, size_t offset, size_t end);

/*
 * Add a part's steps to @batch.  They do not depend on what was decoded before.  The callback
 * gets the batch only if it grows to many megabytes, and it is then emptied.
 */
void flow_fill(struct flow *flow, size_t offset, size_t end, struct flow_batch *batch);

/*
 * Returns a time that none of that part's branches comes after, or UINT64_MAX if that is not
 * known.  It reads only the packets, which is far quicker than decoding.
 */
u64 flow_latest_tsc(const struct recording *recording, const struct stream *stream, size_t offset,
		    size_t end);

/* Note a gap in @stream as a loss in @recording, which makes the output partial. */
void flow_miss(struct recording *recording, const struct stream *stream, const char *problem);

#endif
