/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Runs.  From one node, the same TNT bits always lead through the same blocks, until a
 * branch needs more than a bit.  Such a run is worked out once and cached, and the decoder
 * then takes all of it in one step.
 */
#ifndef PTSNAP_DECODE_RUNS_H
#define PTSNAP_DECODE_RUNS_H

#include "decode/graph.h"

#define MAX_RUN_BITS 12
#define MAX_RUN_LISTED 7

/* A run that lists its blocks ends sooner, so more bits in its key would only fill the cache. */
#define MAX_LISTED_RUN_BITS 10

/*
 * A run's key has the bits that come next, under a leading 1, and these flags.  Unless a TIP
 * follows, a run ends with its last bit, since an interrupt may come at once.
 */
#define KEY_LIST_FIRST (2U << MAX_RUN_BITS) /* list the first block, for how it was reached */
#define KEY_TIP_FOLLOWS (4U << MAX_RUN_BITS)
#define KEY_BITS (MAX_RUN_BITS + 3)

enum run_exit {
	RUN_GOES_ON, /* at @next */
	RUN_RETURNS, /* by a compressed return, whose call came before the run */
	RUN_BRANCHES_BY_TIP,
	RUN_RETURNS_BY_TIP,
	RUN_BLOCKED, /* @next has no code, or its branch does not fit the bits */
};

struct run {
	u32 first; /* NO_NODE in an unused slot */
	u32 next; /* or NO_NODE, if the run does not say */
	u32 pushed; /* where its call that has yet to return will return to, or NO_NODE */
	u32 used : 4; /* bits */
	u32 count : 10; /* of instructions */
	u32 key : KEY_BITS;
	u32 exit : 3;
};

/* The blocks of a run that the flow's detail asks for. */
struct run_list {
	const struct block *blocks[MAX_RUN_LISTED];
	u32 count;
	u32 next_key; /* KEY_LIST_FIRST or 0, for the next run */
};

/* A direct-mapped cache. */
struct runs {
	struct graph *graph;
	u32 mask; /* the size of all the slots, less that of one */
	struct run *slots;
	struct run_list *lists; /* for each slot, unless only counts are wanted */
	ARRAY(u32) filled; /* the slots that are in use */
};

/* The cache is sized for a trace of @trace_size bytes. */
void runs_init(struct runs *runs, struct graph *graph, size_t trace_size);
void runs_release(struct runs *runs);

/* Forget all runs, which must be done at each new epoch of the graph. */
void runs_forget(struct runs *runs);

/* Each step of the decoder waits for this, so it works in bytes, which saves a shift. */
static inline struct run *runs_slot(const struct runs *runs, u32 first, u32 key)
{
	const u32 size = sizeof(struct run);

	return (struct run *)((u8 *)runs->slots +
			      ((first * (0x9e3779b1U * size) ^ key * size) & runs->mask));
}

/* Work out the run from @first with @key, and put it in @slot. */
void runs_make(struct runs *runs, struct run *slot, u32 first, u32 key);

#endif
