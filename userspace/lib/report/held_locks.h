/* SPDX-License-Identifier: GPL-2.0 */
/* Where tasks took the mutexes that they had not released when their trace ended. */
#ifndef PTSNAP_REPORT_HELD_LOCKS_H
#define PTSNAP_REPORT_HELD_LOCKS_H

#include "report/report.h"

struct held_lock {
	int tid;
	u64 tsc; /* of the task's last call or return */
	struct place place; /* in the program's own function that took it */
	/* That function has returned, though it has code to unlock, and no caller ever did so for it. */
	bool is_leaked;
};

struct held_locks {
	ARRAY(struct held_lock) all;
};

/* Add to @locks those that @stream shows. */
void held_locks_find(struct held_locks *locks, struct recording *recording,
		     const struct stream *stream);

#endif
