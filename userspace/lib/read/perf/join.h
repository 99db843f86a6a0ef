/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_PERF_JOIN_H
#define PTSNAP_READ_PERF_JOIN_H

#include "recording/recording.h"

/* perf pads each piece of trace with up to this many zeros. */
#define MAX_PADDING 7

/* A stream that is being made of pieces.  Zero it but for @stream. */
struct join {
	struct stream *stream;
	size_t capacity;
	size_t run; /* where the part after the last cut starts */
	size_t last_psb; /* or an earlier one, in that part */
};

/* @piece goes on where the last ended.  After a cut, all before a PSB is dropped. */
void join_append(struct join *join, struct bytes piece);

/* What comes next does not go on from here. */
void join_cut(struct join *join, const char *problem, bool is_loss);

/*
 * @piece is the last stretch of a ring, and may repeat some that we have.  If it
 * does not, there is a cut.  Returns false if it has no PSB, and so is of no use.
 */
bool join_overlapping(struct join *join, struct bytes piece, const char *problem);

#endif
