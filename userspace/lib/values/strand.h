/* SPDX-License-Identifier: GPL-2.0 */
/* A strand is one stream's part of a history, before the threads are merged. */
#ifndef PTSNAP_VALUES_STRAND_H
#define PTSNAP_VALUES_STRAND_H

#include "values/history.h"

struct tsc_span {
	u64 from;
	u64 to;
};

/* The decoded steps of a part of the stream. */
struct strand_part {
	struct flow_batch batch;
	size_t end; /* its offset in the trace */
};

struct strand {
	struct history *history;
	const struct stream *stream;
	struct stream part; /* a copy of it, which ends where the strand does */
	struct image *image;
	struct flow *flow;
	ARRAY(struct strand_part) parts; /* the newest first */
	size_t start; /* the offset of the oldest of them */
	u64 start_tsc;
	u64 instructions; /* in @parts */
	bool is_cut; /* its end was skipped */
	bool is_deferred; /* its only part has not been decoded yet */

	/* From strand_expand().  Positions are indexes into @steps. */
	ARRAY(struct step) steps;
	ARRAY(struct chunk) chunks;
	ARRAY(struct anchor) anchors;
	ARRAY(struct gap_reason) gaps;
	ARRAY(struct tsc_span) unseen; /* when it ran, and the trace does not show what */
	ARRAY(struct tsc_span) in_kernel; /* when it was in a system call */
};

/* Begin with nothing decoded, at offset @end of @stream.  The strand must not move. */
void strand_init(struct strand *strand, struct history *history, const struct stream *stream,
		 size_t end);
void strand_release(struct strand *strand);

/* Pass over the PSB periods that begin after @tsc, unless they fit in, and are taken from, *@allowed bytes. */
void strand_skip_after(struct strand *strand, u64 tsc, size_t *allowed);

/* Decode the PSB period before those that it has.  strand->start must not be 0. */
void strand_extend(struct strand *strand);

/* The same for its first part, but leave the decoding until that is known to be needed. */
void strand_extend_lazily(struct strand *strand);

/* Decode such a part, unless it ended before @tsc. */
void strand_catch_up(struct strand *strand, u64 tsc);

/* Does the oldest part that is decoded have @end's fault?  If so, *@tsc is the last time that it does. */
bool strand_find_end(const struct strand *strand, const struct history_end *end, u64 *tsc);

/*
 * Turn the parts into steps, less those from before @from_tsc.  @sites maps addresses to the
 * history's sites.  @last is NULL, or the registers at the strand's end.
 */
void strand_expand(struct strand *strand, struct table *sites, u64 from_tsc,
		   const struct thread_state *last);

/* If the strand ends in the crash hook that stopped its trace, anchor the registers that this saw. */
void strand_anchor_stop(struct strand *strand);

/* Drop the steps after the last stop at @end's fault, and anchor it.  False if it has none. */
bool strand_cut_at(struct strand *strand, const struct history_end *end);

#endif
