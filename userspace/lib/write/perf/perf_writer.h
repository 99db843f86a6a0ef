/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writing a perf.data file.  Call perf_writer_begin(), then perf_writer_record() for each record
 * of sideband, and then perf_writer_end().  Errors are left in the FILE.
 */
#ifndef PTSNAP_WRITE_PERF_PERF_WRITER_H
#define PTSNAP_WRITE_PERF_PERF_WRITER_H

#include "format/perf_record.h"
#include "write/common/export.h"

struct perf_writer {
	const struct export *export;
	FILE *file;
	bool is_timed; /* its records have times, which the trace shares */
	bool is_per_cpu;
	ARRAY(u64) chunks; /* the offset of each AUXTRACE record */
};

/* A record's trailer: which task made it, and when.  Time 0 makes it apply from the start. */
struct sample_id {
	struct task_ids task;
	u64 time;
	int cpu;
};

/* Start @file, which must be empty and seekable. */
void perf_writer_begin(struct perf_writer *writer, const struct export *export, FILE *file);

/* Write a record of @body, followed by @text and its NUL unless @text is NULL. */
void perf_writer_record(struct perf_writer *writer, u32 type, u16 misc, struct bytes body,
			const char *text, const struct sample_id *sample_id);

/* Write the traces, the features and the header, and release @writer. */
void perf_writer_end(struct perf_writer *writer);

#endif
