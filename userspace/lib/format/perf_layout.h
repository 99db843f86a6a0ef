/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the perf tool adds to the kernel's records to make a perf.data file; see
 * tools/perf/Documentation/perf.data-file-format.txt in Linux.
 */
#ifndef PTSNAP_FORMAT_PERF_LAYOUT_H
#define PTSNAP_FORMAT_PERF_LAYOUT_H

#include "pt/config.h"

#define PERF_MAGIC "PERFILE2"
#define PERF_KERNEL_NAME "[kernel.kallsyms]"

/* 'perf record --kcore' makes a directory that holds these two. */
#define PERF_DATA_NAME "data"
#define PERF_KCORE_DIRECTORY "kcore_dir"

struct file_section {
	u64 offset;
	u64 size;
};

/* When perf writes to a pipe, the header ends after @size, and records bring the rest. */
struct file_header {
	char magic[8];
	u64 size;
	u64 attr_size; /* includes the section of ids that follows each attr */
	struct file_section attrs;
	struct file_section data;
	struct file_section unused;
	u64 features[4]; /* for each bit, a section is listed after the data */
};

#define PIPE_HEADER_SIZE offsetof(struct file_header, attr_size)

enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUID = 9,
	FEATURE_EVENT_DESC = 12,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_AUXTRACE = 18,
	NR_FEATURES,
};

enum tool_record_type {
	RECORD_FIRST_OF_TOOL = 64,
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
};

#define EVENT_UPDATE_NAME 2

/* A flag in the misc field of a build-id record: its body has the id's size. */
#define BUILD_ID_HAS_SIZE (1 << 15)

/* The body of RECORD_BUILD_ID.  The file's path follows it. */
struct build_id_body {
	int pid;
	u8 id[20];
	u8 size;
	u8 reserved[3];
};

/*
 * An entry of RECORD_ID_INDEX: the buffer that the event with @id wrote to.  That is
 * @cpu's, or @tid's if @cpu is -1.
 */
struct id_index_entry {
	u64 id;
	u64 index;
	u64 cpu;
	u64 tid;
};

/*
 * The body of RECORD_AUXTRACE.  The trace follows it, padded with zeros to eight bytes, and
 * is not counted in the record's size.
 */
struct auxtrace_body {
	u64 size;
	u64 offset; /* in all that its buffer ever held; for a snapshot, in the ring */
	u64 reference; /* the TSC when perf copied it */
	u32 index;
	int tid;
	int cpu;
	u32 reserved;
};

#define AUXTRACE_INTEL_PT 1

enum switch_source {
	SWITCHES_NONE,
	SWITCHES_TRACEPOINT,
	SWITCHES_PER_TASK,
	SWITCHES_CPU_WIDE,
};

/* The body of RECORD_AUXTRACE_INFO.  Older versions of perf write a shorter one. */
struct pt_info {
	u32 type;
	u32 reserved;
	u64 pmu_type;
	u64 time_shift;
	u64 time_mult;
	u64 time_zero;
	u64 has_time_zero;
	u64 tsc_bit;
	u64 noretcomp_bit;
	u64 switch_source;
	u64 is_snapshot;
	u64 is_per_cpu;
	u64 mtc_bit;
	u64 mtc_period_bits;
	u64 cpuid_15_ebx;
	u64 cpuid_15_eax;
	u64 cyc_bit;
	u64 nominal_ratio;
	u64 filter_size; /* of the address filters' text, which follows, without its NUL */
};

#endif
