/* SPDX-License-Identifier: GPL-2.0 */
/* A stream for each of perf's AUX buffers, which are per CPU or per thread. */
#ifndef PTSNAP_READ_PERF_STREAMS_H
#define PTSNAP_READ_PERF_STREAMS_H

#include "read/perf/perf_file.h"

/* Make a stream of each buffer that gave trace, with its cuts and samples.  @pt is PT's event. */
void perf_streams_read(struct perf_file *file, const struct perf_event_attr *pt);

/* Add an empty stream for @cpu, or for @tid if @cpu is -1. */
struct stream *perf_streams_add(const struct perf_file *file, const struct perf_event_attr *pt,
				int cpu, int tid);

/* Returns the stream of @cpu, or of @tid if @cpu is -1; or NULL if there is none. */
struct stream *perf_streams_find(const struct recording *recording, int cpu, int tid);

#endif
