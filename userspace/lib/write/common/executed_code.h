/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The code that some streams ran, gathered for another decoder such as perf's or lldb's.  Those
 * take code only from files, while ours also finds it in the dump.
 */
#ifndef PTSNAP_WRITE_COMMON_EXECUTED_CODE_H
#define PTSNAP_WRITE_COMMON_EXECUTED_CODE_H

#include "recording/image.h"

/* Where some code came from: a binary that was mapped with some bias, or else plain memory. */
struct code_source {
	const struct space *space; /* NULL for the kernel, and for a task that is not known */
	const struct binary *binary; /* NULL for plain memory */
	u64 bias; /* an address minus its offset in @binary */
};

struct code_page {
	u64 address;
	struct code_source source;
	bool is_in_file; /* its bytes are those of its binary */
	u64 last_tsc; /* when it last ran; 0 if it never did, and is only kept with others */
	u8 bytes[PAGE_BYTES]; /* as they last ran */
	u8 ran[PAGE_BYTES / 8]; /* a bit for each byte that ran */
};

struct code_function {
	struct function function;
	struct code_source source;
};

/* Zeroed, it is empty. */
struct executed_code {
	ARRAY(struct code_page *) pages; /* one address may have several, from different sources */
	ARRAY(struct code_function *) functions;
	u64 patched_tsc; /* the latest TSC at which a byte ran with a changed value, or 0 */
	void *known_pages;
	void *known_functions;
};

/* Decode all of @stream, and add the code that it ran.  Any gap is a loss in @recording. */
void executed_code_add_stream(struct executed_code *code, struct recording *recording,
			      const struct stream *stream);

/* Add the kernel's pages from @start to @end, as far as the recording has them. */
void executed_code_add_kernel(struct executed_code *code, struct recording *recording, u64 start,
			      u64 end);

/* Sort the pages by address and then by when they last ran. */
void executed_code_finish(struct executed_code *code);
void executed_code_release(struct executed_code *code);

static inline bool code_source_equal(const struct code_source *a, const struct code_source *b)
{
	return a->space == b->space && a->binary == b->binary && a->bias == b->bias;
}

#endif
