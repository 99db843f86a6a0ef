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

/* How many execs had happened by @time. */
size_t space_program(const struct space *space, u64 time);

#endif
