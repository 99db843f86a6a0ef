/* SPDX-License-Identifier: GPL-2.0 */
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
	/* The rest are from its sample_id; each is 0 or -1 if that lacks it. */
	struct task_ids task; /* that was running */
	u64 time;
	u64 id; /* of its event */
	int cpu;
};

/* How the bodies of these records start. */
struct mmap_body {
	struct task_ids task;
	u64 address;
	u64 size;
	u64 offset;
};

struct mmap2_body {
	struct mmap_body mmap;
	u8 id_size; /* these hold a device and inode if there is no build-id */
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

struct mmap_record {
	struct mmap_body at;
	struct build_id id;
	struct bytes path;
};

/* Take a record from the front of @from.  Fails, and takes nothing, unless it is whole. */
bool record_take(struct bytes *from, struct record *record);

/* Move the sample_id from the end of its body to its fields. */
bool record_take_id(struct record *record, u64 sample_type);

/* Each fails if the record is of another kind, or too short. */
bool record_read_mmap(const struct record *record, struct mmap_record *mmap);
bool record_read_comm(const struct record *record, struct task_ids *task, struct bytes *name);
bool record_read_fork(const struct record *record, struct fork_body *fork);
bool record_read_switch(const struct record *record, struct task_switch *task_switch);

#endif
