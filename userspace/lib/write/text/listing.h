/* SPDX-License-Identifier: GPL-2.0 */
/* The listings of one stream's calls (call_list.c) and instructions (insn_list.c). */
#ifndef PTSNAP_WRITE_TEXT_LISTING_H
#define PTSNAP_WRITE_TEXT_LISTING_H

#include "base/table.h"
#include "calls/search.h"

/* The caller sets the first four members, and @last_tid to -1. */
struct listing {
	struct recording *recording;
	const struct stream *stream;
	int tid; /* the only task to list, or -1 */
	FILE *file;

	int last_tid; /* the task whose lines came last */
	/* Lines are gathered here, since stdio takes longer over one than the decoder does. */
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

/* Print a line in brackets, which is neither a call nor an instruction. */
void listing_note(struct listing *listing, const char *format, ...) PRINTF_LIKE(2);

/* In a CPU's stream, note that the next lines are task @tid's, if the last were not. */
void listing_switch(struct listing *listing, int tid);
void listing_gap(struct listing *listing, const char *problem, bool is_loss);
void listing_sample(struct listing *listing, const struct sample *sample);

/* List the calls that @query keeps.  Returns whether there are any. */
bool listing_calls(struct listing *listing, const struct call_query *query);

/* The same for the @count @streams, in order of time.  This sets listing->stream as it goes. */
bool listing_merged_calls(struct listing *listing, const struct stream *const *streams,
			  size_t count, const struct call_query *query);

/* List the last @limit instructions, or all if that is 0. */
void listing_instructions(struct listing *listing, u64 limit);

/* The same, with the values that each read and wrote. */
void listing_values(struct listing *listing, u64 limit);

/* Print an instruction's address, place, text and source line, with no newline. */
void listing_describe_instruction(struct recording *recording, const struct function *function,
				  struct bytes code, u64 address, int bits, FILE *file);

#endif
