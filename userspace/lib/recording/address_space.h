/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_RECORDING_ADDRESS_SPACE_H
#define PTSNAP_RECORDING_ADDRESS_SPACE_H

#include "binary/binary.h"

/* One process's executable memory, over time. */
struct space {
	int pid;
	ARRAY(struct mapping) mappings;
	ARRAY(u64) execs;
	u64 complete_from; /* changes before this time may be unrecorded */
	u64 first_seen; /* the earliest time at which a task had this pid, or TIME_FINAL */
};

/* What was at some address at some time. */
struct placement {
	const struct mapping *mapping; /* or NULL if none is known */
	bool lasted; /* it was there still when the process was saved */
	u64 until; /* this answer holds from the time asked until this one */
};

struct space *space_create(int pid);
void space_destroy(struct space *space);

/* Call after the last mapping or exec is added, and before any lookup. */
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

/* How many execs had happened by @time. */
size_t space_program(const struct space *space, u64 time);

#endif
