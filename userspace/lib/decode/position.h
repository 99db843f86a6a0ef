/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_DECODE_POSITION_H
#define PTSNAP_DECODE_POSITION_H

#include "recording/image.h"

/* The time, task and address space in which the decoder is.  It keeps the image in step. */
struct position {
	const struct recording *recording;
	const struct stream *stream;
	struct image *image;
	u64 tsc;
	bool has_tsc; /* from the trace itself */
	u64 time; /* on perf's clock */
	int tid;
	const struct space *space; /* or NULL */
	u64 task_until; /* the next switch */
};

void position_init(struct position *position, const struct recording *recording,
		   const struct stream *stream, struct image *image);

/* Takes the payload of a TSC packet.  Time never goes back. */
void position_advance(struct position *position, u64 tsc);

/* In a stream with no time of its own, take that of @sample, or of the end if it is NULL. */
void position_expect(struct position *position, const struct sample *sample);

/* A system call has returned to somewhere new, before the timestamp @next_tsc if not 0. */
void position_catch_up(struct position *position, u64 next_tsc);

#endif
