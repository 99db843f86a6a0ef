/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The sideband that was still in perf's buffers at a crash, whether or not perf had read
 * it.  It is gathered into a struct perf_file, and then read as perf.data's is.
 */
#ifndef PTSNAP_READ_KERNEL_PERF_SIDEBAND_H
#define PTSNAP_READ_KERNEL_PERF_SIDEBAND_H

#include "read/kernel/structs.h"
#include "read/perf/perf_file.h"

/* Zero it, and set file.recording. */
struct perf_sideband {
	struct perf_file file;
	ARRAY(u8 *) copies; /* of the buffers' data pages, into which the records point */
};

/* Returns the attr of the struct perf_event at the kernel address @event. */
struct perf_event_attr perf_sideband_event_attr(struct kernel *kernel, u64 event);

/* Add the records in @event's buffer.  Returns whether older ones were overwritten. */
bool perf_sideband_add(struct perf_sideband *data, struct kernel *kernel, u64 event);

/* Interpret the records of all the buffers, as if they were a perf.data file's. */
void perf_sideband_read(struct perf_sideband *data);

/* Release @data.  Add the dump's own mappings first, so that forked children inherit them. */
void perf_sideband_finish(struct perf_sideband *data);

#endif
