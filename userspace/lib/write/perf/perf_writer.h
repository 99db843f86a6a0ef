/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_PERF_PERF_WRITER_H
#define PTSNAP_WRITE_PERF_PERF_WRITER_H

#include "format/perf_record.h"
#include "write/common/export.h"

/* A perf.data file that is being written. */
struct perfdata {
	const struct export *export;
	FILE *file;
	bool is_timed; /* its records have times, which the trace shares */
	bool is_per_cpu;
	ARRAY(u64) chunks; /* where each starts */
};

/* Who made a record, and when.  One with no time counts from the start. */
struct stamp {
	struct task_ids task;
	u64 time;
	int cpu;
};

/* Write all that comes before the sideband. */
void perfdata_begin(struct perfdata *data, const struct export *export, FILE *file);

/* A record of @body, and then @text with its NUL unless that is NULL. */
void perfdata_record(struct perfdata *data, u32 type, u16 misc, struct bytes body, const char *text,
		     const struct stamp *stamp);

/* Write the trace, and all that comes after it. */
void perfdata_end(struct perfdata *data);

#endif
