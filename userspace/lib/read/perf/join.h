/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Making one stream of the pieces that perf copied out of its AUX buffer.  Pieces may
 * follow each other, overlap, or have a gap between them, which becomes a struct cut.
 */
#ifndef PTSNAP_READ_PERF_JOIN_H
#define PTSNAP_READ_PERF_JOIN_H

#include "recording/recording.h"

/* perf pads each piece of trace with up to this many zeros. */
#define MAX_PADDING 7

/* A stream that is being put together.  Zero it, and set @stream. */
struct join {
	struct stream *stream;
	size_t capacity;
	size_t run_start; /* the offset at which the trace after the last cut starts */
	size_t last_psb; /* the offset of the last PSB found so far after that cut */
};

/* Append @piece, which goes on where the last ended.  After a cut, it is skipped to a PSB. */
void join_append(struct join *join, struct bytes piece);

/* Mark a gap after the last whole packet.  The arguments are as in struct cut. */
void join_cut(struct join *join, const char *problem, bool is_loss);

/*
 * Append @piece, the newest part of a ring, without whatever it repeats of the stream's
 * end.  If it repeats nothing, a cut with @problem comes first.  Returns false if @piece
 * has no PSB, and so is of no use.
 */
bool join_overlapping(struct join *join, struct bytes piece, const char *problem);

#endif
