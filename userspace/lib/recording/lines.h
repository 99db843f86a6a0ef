/* SPDX-License-Identifier: GPL-2.0 */
/* The source lines of an address, from DWARF or from the table in an extract. */
#ifndef PTSNAP_RECORDING_LINES_H
#define PTSNAP_RECORDING_LINES_H

#include "binary/function.h"
#include "recording/recording.h"

/* A place in the source.  The strings last as long as the recording. */
struct source_line {
	const char *function; /* the linkage name of an inlined function; else NULL */
	const char *file; /* NULL if unknown */
	int line;
};

#define MAX_INLINED 16

/*
 * Fill @lines with the source of @address, which is in @function: first the functions
 * inlined there, innermost first, and last the line in @function itself.  Returns how many
 * entries that is, which is at least one.
 */
size_t lines_find(struct recording *recording, const struct function *function, u64 address,
		  struct source_line lines[MAX_INLINED]);

/* Returns only the innermost file and line, which is far quicker to find. */
struct source_line lines_find_one(struct recording *recording, const struct function *function,
				  u64 address);

#endif
