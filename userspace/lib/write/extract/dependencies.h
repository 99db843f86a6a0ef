/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What decoding and reporting on a recording depend on, outside the recording itself: parts of
 * the dump's memory, and parts of binaries.  An extract must hold exactly these.
 */
#ifndef PTSNAP_WRITE_EXTRACT_DEPENDENCIES_H
#define PTSNAP_WRITE_EXTRACT_DEPENDENCIES_H

#include "binary/function.h"
#include "recording/recording.h"
#include "write/extract/read_tracker.h"

struct used_symbol {
	u64 start;
	u64 end;
	const char *name; /* NULL for a function that only .eh_frame knows */
};

/* An address whose source line was looked up. */
struct used_line {
	struct function function;
	u64 address;
};

/* A place where decoding failed even with the original dump. */
struct decode_gap {
	const struct stream *stream;
	const char *problem;
};

struct used_binary {
	struct binary *binary;
	ARRAY(u64) pages; /* their offsets in the file, in order */
	ARRAY(struct used_symbol) symbols;
	struct set seen_pages;
	struct set seen_symbols; /* by start */
};

/* Read-only data that a core leaves to the binary. */
struct file_page {
	u64 address;
	struct bytes contents;
};

struct dependencies {
	bool has_values;
	ARRAY(struct file_page) file_pages;
	struct set seen_file_pages;
	struct read_tracker reads; /* of the dump's memory */
	struct read_observer observer; /* hears of the reads of binaries */
	ARRAY(struct used_binary) binaries;
	struct set jit_symbols; /* the start of each that was used */
	ARRAY(struct used_line) lines; /* may have duplicates */
	ARRAY(struct decode_gap) gaps;
};

/* Fill @deps.  This decodes every stream in full and makes every report, so it is slow. */
void dependencies_find(struct dependencies *deps, struct recording *recording, bool has_values);
void dependencies_release(struct dependencies *deps);

#endif
