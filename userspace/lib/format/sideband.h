/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The interpreter of perf's sideband: the records that tell which tasks there were,
 * what code each had mapped, and how the kernel changed its own.  The module's rings,
 * perf.data, and perf's own buffers in a vmcore are all read through it.
 *
 * Add the records of every buffer, in any order, and then call sideband_finish().
 */
#ifndef PTSNAP_FORMAT_SIDEBAND_H
#define PTSNAP_FORMAT_SIDEBAND_H

#include "format/perf_record.h"

/* A COMM or FORK record, kept until those of all buffers can be put in order of time. */
struct task_event {
	u64 time;
	size_t sequence; /* the order in which they were added, which breaks ties */
	bool is_fork;
	struct task_ids task;
	struct task_ids parent; /* of a fork */
	struct stream *thread; /* the stream to name, if the record is from a thread's ring */
	char comm[COMM_SIZE];
};

/* Zero it, and set the members that apply. */
struct sideband {
	/* The trace cannot be dated against the records; see struct stream. */
	bool timeless;
	/* Before this time, some buffer's records are missing. */
	u64 complete_from;
	/* Optional: the build-id of the file at @path, for an mmap record that has none. */
	struct build_id (*find_build_id)(struct sideband *sideband, struct bytes path);
	ARRAY(struct task_event) events;
};

/* Interpret a record of a buffer that any task may write to.  Nothing points into it later. */
void sideband_add(struct sideband *sideband, struct recording *recording,
		  const struct record *record);

/*
 * Interpret a record of the module's ring for one thread.  It is about that thread's own
 * process, whatever pid it gives, since the two may be numbered in different namespaces.
 * Forks are ignored: the module lists the mappings of each child that it records.
 */
void sideband_add_for_thread(struct sideband *sideband, struct recording *recording,
			     struct stream *thread, const struct record *record);

/* Interpret a record of the history that the module keeps for the process of @space. */
void sideband_add_for_process(struct sideband *sideband, struct recording *recording,
			      struct space *space, const struct record *record);

/*
 * Name the tasks, and give each forked child the mappings that its parent had at the
 * fork.  Mappings from elsewhere, such as a dump's VMAs, count if they were added first.
 * This releases the kept records, so a second call does nothing.
 */
void sideband_finish(struct sideband *sideband, struct recording *recording);

#endif
