/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_PERF_PERF_FILE_H
#define PTSNAP_READ_PERF_PERF_FILE_H

#include "format/sideband.h"
#include "read/perf/known_ids.h"
#include "read/perf/perf_events.h"

struct chunk {
	struct auxtrace_body at;
	struct bytes trace;
};

/* A perf.data file, taken apart.  Its file and pipe forms come to the same. */
struct perf_file {
	struct recording *recording;
	struct perf_events events;
	struct bytes features[NR_FEATURES];
	ARRAY(struct record) notices; /* perf's own, such as build-ids */
	ARRAY(struct record) records; /* the kernel's, each with its sample_id still on */
	ARRAY(struct chunk) chunks;
	struct known_ids build_ids;
	struct sideband sideband;
	struct pt_info info;
	struct bytes filters;
	bool timeless; /* as in struct stream */
	ARRAY(struct bytes) compressed;
	u8 *expanded;
};

/* From the recording's map.  Complains and returns false if nothing can be read. */
bool perf_file_read(struct perf_file *file);
void perf_file_release(struct perf_file *file);

/* Without times, each gets its number in place of one. */
void perf_file_order_records(struct perf_file *file, bool timed);

/* A string as features hold it: a length, and text that is padded with NULs. */
struct bytes perf_take_string(struct bytes *from);

#endif
