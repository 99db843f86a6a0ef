/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_KERNEL_PERF_SIDEBAND_H
#define PTSNAP_READ_KERNEL_PERF_SIDEBAND_H

#include "read/kernel/structs.h"
#include "read/perf/perf_file.h"

/* The records that are still in the data pages of perf's buffers, read or not. */
struct perf_data {
	struct perf_file file;
	ARRAY(u8 *) copies; /* that the records point into */
};

/* Of the perf_event at @event */
struct perf_event_attr perf_data_attr(struct kernel *kernel, u64 event);

/* Add those of the buffer of @event.  Returns whether older ones are gone. */
bool perf_data_add(struct perf_data *data, struct kernel *kernel, u64 event);

/* Interpret the records of all the buffers, as if they were a perf.data file's. */
void perf_data_read(struct perf_data *data);

/* Release @data.  Add the dump's own mappings first, so that forked children inherit them. */
void perf_data_finish(struct perf_data *data);

#endif
