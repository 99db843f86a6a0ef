/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_COMMON_EXECUTED_CODE_H
#define PTSNAP_WRITE_COMMON_EXECUTED_CODE_H

#include "recording/image.h"

/* Where some code came from: a file that was mapped so, or else plain memory. */
struct code_source {
	const struct space *space; /* NULL for the kernel, and for a task that is not known */
	const struct binary *binary; /* or NULL */
	u64 bias; /* an address less its offset in @binary */
};

struct code_page {
	u64 address;
	struct code_source origin;
	bool is_in_file; /* its bytes are those of its binary */
	u64 last_tsc; /* at which it ran; 0 if it only shares a function with one that did */
	u8 bytes[PAGE_BYTES]; /* as they last ran */
	u8 ran[PAGE_BYTES / 8]; /* a bit for each */
};

struct code_function {
	struct function function;
	struct code_source origin;
};

/*
 * The code that some streams ran, which another decoder needs in order to follow
 * them.  Zeroed, it is empty.
 */
struct code {
	ARRAY(struct code_page *) pages; /* one address may have several */
	ARRAY(struct code_function *) functions;
	ARRAY(u64) gaps; /* the TSC at each place where decoding failed */
	u64 patched_tsc; /* the last at which bytes ran that had run as others */
	void *known_pages;
	void *known_functions;
};

/* Decodes all of @stream, and tells @recording of any gap. */
void code_add_stream(struct code *code, struct recording *recording, const struct stream *stream);

/* Add the kernel's pages from @start to @end, as far as the recording has them. */
void code_add_kernel(struct code *code, struct recording *recording, u64 start, u64 end);

/* Puts the pages in order of address, and those of one address in the order that they last ran. */
void code_finish(struct code *code);
void code_release(struct code *code);

static inline bool same_origin(const struct code_source *a, const struct code_source *b)
{
	return a->space == b->space && a->binary == b->binary && a->bias == b->bias;
}

#endif
