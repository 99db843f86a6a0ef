/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_FTRACE_H
#define PTSNAP_FTRACE_H

#include "base/alloc.h"

/* A page of a ring buffer starts with a timestamp and a commit word. */
struct ftrace_page_header {
	u64 time;
	u64 commit;
};

#define FTRACE_COMMIT_LOST (UINT64_C(1) << 31) /* events were lost before this page */
#define FTRACE_COMMIT_LOST_COUNT (UINT64_C(1) << 30) /* how many follows the data */
#define FTRACE_COMMIT_SIZE (FTRACE_COMMIT_LOST_COUNT - 1)

/* A page that stays in the dump until it is written out. */
struct ftrace_page {
	u64 address;
	u32 consumed; /* bytes of events that a reader has taken */
	u64 consumed_time; /* of the last of those */
	u64 lost; /* events overwritten just before this page */
};

struct ftrace_cpu {
	u32 cpu;
	ARRAY(struct ftrace_page) pages; /* oldest first */
};

struct ftrace_buffer {
	char *name; /* empty for the top instance */
	char *clock;
	u32 page_size;
	ARRAY(struct ftrace_cpu) cpus; /* those that have pages */
};

struct ftrace_format {
	u32 id;
	char *system;
	char *name;
	char *text; /* as in tracefs */
};

/* A format string or other constant that events refer to by address. */
struct ftrace_string {
	u64 address;
	char *text;
};

struct task_name {
	int tid;
	char name[17];
};

struct ftrace {
	ARRAY(struct ftrace_buffer) buffers;
	ARRAY(struct ftrace_format) formats;
	ARRAY(struct ftrace_string) strings;
	ARRAY(struct task_name) names; /* as ftrace remembered them */
};

const struct ftrace_buffer *ftrace_find_buffer(const struct ftrace *ftrace, const char *name);
bool ftrace_has_events(const struct ftrace *ftrace);
void ftrace_release(struct ftrace *ftrace);

#endif
