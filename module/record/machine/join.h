/* SPDX-License-Identifier: GPL-2.0 */
/* Joining a thread's pieces into an ordinary trace of user mode. */
#ifndef PTSNAP_RECORD_MACHINE_JOIN_H
#define PTSNAP_RECORD_MACHINE_JOIN_H

#include "record/machine/pieces.h"

/**
 * struct pts_join - a walk through one thread's pieces
 * @pieces: those of its process
 * @thread: the thread
 * @guarantor: if given, it pays for the end of a trace that the payer cannot
 * @switches: it has run at least until it had been switched out this often
 * @next: the piece to take next, or NULL
 * @last: the stretch of the one before, or NULL
 * @in_hole: flow may be missing after the last that was taken
 * @has_ended: the thread crashed or exited right after that
 * @has_flow: some has been taken
 * @lost_start: flow is missing before the first
 * @unfiltered_size: the size of the stretches so far
 */
struct pts_join {
	struct pts_pieces *pieces;
	struct pts_owner thread;
	struct pts_session *guarantor;
	u64 switches;
	const struct pts_piece *next;
	const struct pts_stretch *last;
	bool in_hole, has_ended, has_flow, lost_start;
	size_t unfiltered_size;
};

void pts_join_begin(struct pts_join *join);
int pts_join_until(struct pts_join *join, u64 tsc, const struct pts_target *payer,
		   struct pts_kept_buffer *out);

#endif
