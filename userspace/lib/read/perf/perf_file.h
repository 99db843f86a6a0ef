/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The container of perf.data: its header, features and records, sorted by kind but not yet
 * interpreted.  A file and the output of a pipe give the same result.
 */
#ifndef PTSNAP_READ_PERF_PERF_FILE_H
#define PTSNAP_READ_PERF_PERF_FILE_H

#include "format/sideband.h"
#include "read/perf/known_ids.h"
#include "read/perf/perf_events.h"

/* A RECORD_AUXTRACE: one piece of trace that perf copied out of a buffer. */
struct chunk {
	struct auxtrace_body at;
	struct bytes trace;
};

/* Zero it, and set @recording. */
struct perf_file {
	struct recording *recording;
	struct perf_events events;
	struct bytes features[NR_FEATURES];
	ARRAY(struct record) tool_records; /* the perf tool's own, such as build-ids */
	ARRAY(struct record) records; /* the kernel's */
	ARRAY(struct chunk) chunks;
	struct known_ids build_ids;
	struct sideband sideband;
	struct pt_info info;
	struct bytes filters; /* the text for format/perf_filters.h */
	bool timeless; /* as in struct stream */
	ARRAY(struct bytes) compressed; /* the pieces of one zstd stream */
	u8 *expanded; /* that stream's contents, into which records point */
};

/* Take the recording's map apart.  Complains and returns false if nothing can be read. */
bool perf_file_read(struct perf_file *file);
void perf_file_release(struct perf_file *file);

/* Sort the records by time.  If they are not @timed, give each its position as its time. */
void perf_file_order_records(struct perf_file *file, bool timed);

/* Take a string as a feature holds it: a length, and then text that is padded with NULs. */
struct bytes perf_take_string(struct bytes *from);

#endif
