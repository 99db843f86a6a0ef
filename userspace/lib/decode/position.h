/* SPDX-License-Identifier: GPL-2.0 */
/* Where a decoder is in a recording's history. */
#ifndef PTSNAP_DECODE_POSITION_H
#define PTSNAP_DECODE_POSITION_H

#include "recording/image.h"

/*
 * The time, task and address space that a decoder has reached.  They decide which
 * code is at an address, so each change is passed on to @image.
 */
struct position {
	const struct recording *recording;
	const struct stream *stream;
	struct image *image;
	u64 tsc;
	bool has_tsc; /* @tsc came from the trace, and not from a sample */
	u64 time; /* in nanoseconds, on perf's clock */
	int tid;
	const struct space *space; /* NULL if the task's process is not known */
	u64 task_until; /* the time of the next task switch */
};

/* Start, or start again, at time 0. */
void position_init(struct position *position, const struct recording *recording,
		   const struct stream *stream, struct image *image);

/* Advance to @tsc, of which a TSC packet's 56 bits are enough.  An earlier time is ignored. */
void position_advance(struct position *position, u64 tsc);

/*
 * For a stream whose timestamps are unusable: assume the time and task of @sample,
 * which is the next one in the stream.  If it is NULL, assume the end of the
 * recording.
 */
void position_assume_sample(struct position *position, const struct sample *sample);

/*
 * A system call has returned to an unexpected address: advance to the process's
 * next exec, if that can explain it.  @next_tsc is the trace's next timestamp, or 0
 * if there is none.
 */
void position_advance_to_exec(struct position *position, u64 next_tsc);

#endif
