/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_RECORDING_LINES_H
#define PTSNAP_RECORDING_LINES_H

#include "binary/function.h"
#include "recording/recording.h"

/* A place in the source.  The strings last as long as the recording. */
struct source_line {
	const char *function; /* an inlined one's name, as the linker would have it; else NULL */
	const char *file; /* or NULL */
	int line;
};

#define MAX_INLINED 16

/*
 * Where @address, which is in @function, came from: the functions inlined there,
 * innermost first, and last the place in @function itself.  Returns how many.
 */
size_t lines_find(struct recording *recording, const struct function *function, u64 address,
		  struct source_line lines[MAX_INLINED]);

/* Only the innermost, which is far quicker. */
struct source_line lines_find_one(struct recording *recording, const struct function *function,
				  u64 address);

#endif
