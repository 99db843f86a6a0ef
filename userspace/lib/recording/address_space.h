/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process's executable mappings over time.  Readers add mappings and execs to a space,
 * and the decoder asks which mapping held an address when an instruction ran.
 */
#ifndef PTSNAP_RECORDING_ADDRESS_SPACE_H
#define PTSNAP_RECORDING_ADDRESS_SPACE_H

#include <linux/ptsnap.h>

#include "binary/binary.h"

/* A trace's time is that of its last timing packet, and so up to this much behind. */
#define MAX_LAG_NS 25000

/* The mappings of all the processes that have had one pid, one after another. */
struct space {
	int pid;
	ARRAY(struct mapping) mappings;
	ARRAY(u64) execs; /* times at which all was unmapped: by an exec, or reuse of the pid */
	u64 complete_from; /* records from before this time may have been lost */
	ARRAY(struct ptsnap_forgotten) forgotten; /* where and when records are known to be lost */
	bool has_first_mappings; /* it has a list of what was mapped when recording began */
	bool dropped_threads; /* some exited, and their traces are not kept */
	bool is_well_timed; /* its traces are dated to within MAX_LAG_NS */
	struct symbols jit_symbols; /* the names of its generated code; see perf_map.h */
	u64 first_seen; /* the earliest time at which a task had this pid, or TIME_FINAL */
};

/* The mapping that held some address at some time. */
struct placement {
	const struct mapping *mapping; /* or NULL if none is known */
	bool lasted; /* it was still there at the dump, so the dump's memory has its code */
	bool is_in_doubt; /* it has no @mapping because other code was mapped there at some time */
	bool is_undated; /* it was made at an unknown time, so other code may have been there first */
	u64 until; /* the time at which this answer may next change */
};

struct space *space_create(int pid);
void space_destroy(struct space *space);

/* Sort the mappings and execs.  Call it after the last is added, and before any lookup. */
void space_finish(struct space *space);

struct placement space_find(const struct space *space, u64 address, u64 time);

/*
 * Give @child the mappings that @parent had when it forked at @time.  Any from before
 * @complete_from are left out, since a lost record may have replaced them.  With
 * @trust_final, a final mapping counts too if no record since the fork has touched it.
 * Finish both spaces before the first of these calls, and again after the last.
 */
void space_inherit(struct space *child, const struct space *parent, u64 time, u64 complete_from,
		   bool trust_final);

/* Returns how many execs had happened by @time, which numbers the program that was running. */
size_t space_program(const struct space *space, u64 time);

#endif
