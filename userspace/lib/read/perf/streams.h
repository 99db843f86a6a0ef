/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_PERF_STREAMS_H
#define PTSNAP_READ_PERF_STREAMS_H

#include "read/perf/perf_file.h"

/* One stream for each of perf's buffers that gave trace, with its cuts and samples. */
void perf_streams_read(struct perf_file *file, const struct perf_event_attr *pt);

/* An empty one, for @cpu or else @tid. */
struct stream *perf_streams_add(const struct perf_file *file, const struct perf_event_attr *pt,
				int cpu, int tid);

/* That of @cpu, or of @tid if @cpu is -1.  NULL if there is none. */
struct stream *perf_streams_find(const struct recording *recording, int cpu, int tid);

#endif
