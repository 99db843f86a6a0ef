/* SPDX-License-Identifier: GPL-2.0 */
/* Merging strands into a history, and working out where their order is not sure. */
#ifndef PTSNAP_VALUES_MERGE_H
#define PTSNAP_VALUES_MERGE_H

#include "values/strand.h"

struct merge {
	struct history *history;
	struct strand *strands; /* the first ends the history */
	size_t count;
	u64 from_tsc; /* the strands have no steps from before this */
	u64 end_tsc; /* the time of the first strand's end */
	u64 unseen_until; /* up to this time, threads may have run that have no strand */
};

/* Fill in the history from the expanded strands, with at most about their last @limit steps. */
void merge_strands(struct merge *merge, u32 limit);

#endif
