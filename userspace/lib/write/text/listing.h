/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_TEXT_LISTING_H
#define PTSNAP_WRITE_TEXT_LISTING_H

#include "base/table.h"
#include "calls/call.h"

/* What the lists of calls and of instructions share. */
struct listing {
	struct recording *recording;
	const struct stream *stream;
	int tid; /* the only task to list, or -1 */
	FILE *file;

	int last_tid; /* whose lines came last */
	/* stdio takes longer over a line than the decoder does, so lines gather here. */
	size_t used;
	char buffer[1 << 16];
};

static inline bool listing_wants(const struct listing *listing, int tid)
{
	return listing->tid < 0 || listing->tid == tid;
}

void listing_flush(struct listing *listing);

static inline void listing_put(struct listing *listing, const char *text, size_t size)
{
	if (size > sizeof(listing->buffer) - listing->used)
		listing_flush(listing);
	if (size > sizeof(listing->buffer)) {
		fwrite(text, 1, size, listing->file);
		return;
	}
	memcpy(listing->buffer + listing->used, text, size);
	listing->used += size;
}

/* A line in brackets, which is neither a call nor an instruction. */
void listing_note(struct listing *listing, const char *format, ...) PRINTF_LIKE(2);

/* On a CPU, note that the lines to come are another task's. */
void listing_switch(struct listing *listing, int tid);
void listing_gap(struct listing *listing, const char *problem, bool is_loss);
void listing_sample(struct listing *listing, const struct sample *sample);

/* The last @limit calls or instructions, or all if that is 0. */
void listing_calls(struct listing *listing, u64 limit);
void listing_instructions(struct listing *listing, u64 limit);

#endif
