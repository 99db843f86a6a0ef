/* SPDX-License-Identifier: GPL-2.0 */
/* Parsing the kernel's perf records.  format/sideband.h acts on what they say. */
#ifndef PTSNAP_FORMAT_PERF_RECORD_H
#define PTSNAP_FORMAT_PERF_RECORD_H

#include <linux/perf_event.h>

#include "recording/recording.h"

struct task_ids {
	int pid;
	int tid;
};

/* One of perf's records, from a ring of the module's or from a perf.data file. */
struct record {
	struct perf_event_header header;
	struct bytes body;
	/* The rest come from the sample_id.  If that lacks one, it is -1, or 0 if unsigned. */
	struct task_ids task; /* the task that was running */
	u64 time;
	u64 id; /* of the event that wrote the record */
	int cpu;
};

/* The fixed parts of the bodies of PERF_RECORD_MMAP, MMAP2, FORK and TEXT_POKE */
struct mmap_body {
	struct task_ids task;
	u64 address;
	u64 size;
	u64 offset;
};

struct mmap2_body {
	struct mmap_body mmap;
	u8 id_size; /* this and the next two hold a device and inode if there is no build-id */
	u8 reserved[3];
	u8 id[20];
	u32 protection;
	u32 flags;
};

struct fork_body {
	int pid;
	int parent_pid;
	int tid;
	int parent_tid;
	u64 time;
};

/* The old bytes and then the new follow. */
struct poke_body {
	u64 address;
	u16 old_size;
	u16 new_size;
} __attribute__((packed));

/* An MMAP or MMAP2 record, parsed.  The size of @id is 0 if it has no build-id. */
struct mmap_record {
	struct mmap_body at;
	struct build_id id;
	struct bytes path;
};

/* Take a record from the front of @from.  Fails, and takes nothing, unless it is whole. */
bool record_take(struct bytes *from, struct record *record);

/* Parse the sample_id at the end of the body, and remove it.  Fails if the body is too short. */
bool record_take_id(struct record *record, u64 sample_type);

/*
 * Each fails if the record is of another kind, or too short.  A mapping of data counts as
 * another kind, and so does any switch but a CPU-wide one out of a task.
 */
bool record_read_mmap(const struct record *record, struct mmap_record *mmap);
bool record_read_comm(const struct record *record, struct task_ids *task, struct bytes *name);
bool record_read_fork(const struct record *record, struct fork_body *fork);
bool record_read_switch(const struct record *record, struct task_switch *task_switch);

#endif
