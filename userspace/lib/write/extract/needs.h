/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_EXTRACT_NEEDS_H
#define PTSNAP_WRITE_EXTRACT_NEEDS_H

#include "base/set.h"
#include "base/spans.h"
#include "binary/function.h"
#include "recording/recording.h"

struct needed_symbol {
	u64 start;
	u64 end;
	const char *name; /* or NULL */
};

struct needed_line {
	struct function function;
	u64 address;
};

/* What could not be had. */
struct needed_gap {
	const struct stream *stream;
	const char *problem;
};

struct binary_needs {
	struct binary *binary;
	ARRAY(u64) pages; /* offsets in the file, in order */
	ARRAY(struct needed_symbol) symbols;
	struct set seen_pages;
	struct set seen_symbols;
};

/* All that decoding and reporting on a recording reads, besides the recording itself. */
struct needs {
	struct spans memory; /* where its memory must be readable */
	struct spans values; /* and where it must also have its true contents */
	ARRAY(struct binary_needs) binaries;
	ARRAY(struct needed_line) lines; /* some more than once */
	ARRAY(struct needed_gap) gaps;
};

/* Decodes every stream whole, and makes every report, to see what that reads. */
void needs_find(struct needs *needs, struct recording *recording);
void needs_release(struct needs *needs);

#endif
