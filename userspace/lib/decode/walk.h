/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A walk through the code, as a trace directs.  walk.c moves it from one event to the next,
 * and psb_period.c decides what each event and each failure means.  Nothing outside
 * decode/ uses this.
 */
#ifndef PTSNAP_DECODE_WALK_H
#define PTSNAP_DECODE_WALK_H

#include "decode/runs.h"
#include "decode/step_queue.h"
#include "pt/scan.h"

/* The processor remembers 64 calls, and can compress the return from each.  This has a spare. */
#define RETURN_RING_SIZE 128

enum outcome {
	WALKING,
	ENDED, /* the period's packets are used up */
	NO_CODE, /* the code at walk->address cannot be read */
	AT_GATE, /* only presumed code says that execution went to walk->address */
	LOST, /* where the last branch went depends on what happened in a gap */
	FAILED, /* the packets are damaged, or do not fit the code */
	ENDLESS, /* the same, shown by a loop that needs no packet, as in "1: jmp 1b" */
};

#define TARGETS 4096

/* An entry in the cache of TIPs' targets. */
struct target {
	u64 address;
	u32 context; /* the low bits of walk->space_changes, and then the execution mode */
	u32 node;
};

struct walk {
	struct position position;
	struct processor processor;
	struct graph graph;
	struct runs runs;
	struct step_queue queue;

	/* The place in the trace */
	u32 used; /* the position in the scanner's bits */
	const struct event *event; /* the next one */
	const struct time_mark *mark; /* the next one */
	u64 packet_tsc; /* the time that the trace last gave */

	/* The place in the code */
	bool enabled; /* tracing is on, and execution is at @address */
	u8 bits; /* the execution mode: 16, 32 or 64 */
	bool list_next; /* list the next block, whatever it does */
	u64 address;
	u32 node; /* at @address; NO_NODE until it is looked up */
	const struct space *space; /* in which it was */
	u32 space_changes;
	/* Where compressed returns go; NO_NODE is below the oldest. */
	u32 returns[RETURN_RING_SIZE];
	u32 return_top; /* how many were pushed, less those popped */

	/* The state of the period; see psb_period.c */
	struct psb_state next; /* at the PSB that ends it */
	const char *problem; /* of its last gap, or NULL */
	bool is_loss; /* of that gap */
	bool is_guess; /* it has failed, so only reaching its end can confirm a walk */
	u8 doubt; /* the walk started at a TIP that may have been deferred past this many bits */
	bool in_system_call; /* tracing stopped at a system call */
	size_t sample; /* the index of the stream's next sample */

	struct scan scan;
	struct target targets[TARGETS];
};

/* Start on the piece that the scanner has just made. */
void walk_begin_piece(struct walk *walk);

/* Catch up with a change in the position, which may have changed the code. */
void walk_check_code(struct walk *walk);

/* Move on to the time that a packet gives, if it gives one. */
void walk_set_time(struct walk *walk, u64 tsc);

/* Go to an address that a packet gives, in mode @bits.  Tracing is on there. */
void walk_go_to(struct walk *walk, u64 address, int bits);

/* Returns the block at the walk's address. */
const struct block *walk_block(struct walk *walk);

/* Returns WALKING if the walk can enter that block, and else why not. */
enum outcome walk_obstacle(struct walk *walk);

/* If that block ends in a call, remember it for a compressed return. */
void walk_push_return(struct walk *walk);
void walk_forget_returns(struct walk *walk);

/* Go back to the last call that is remembered, of which there must be one. */
void walk_return(struct walk *walk);

/* Add its first @count instructions, which are not all of them, and go past those. */
void walk_part(struct walk *walk, int count);

/* Add all of it, and stay there.  It must have instructions. */
void walk_add_block(struct walk *walk);

/* Go on to where it leads, which must need no packet. */
void walk_go_on(struct walk *walk);

/* Might execution go from where the walk is to the same place, with @bits of TNT and no TIP? */
bool walk_may_come_back(struct walk *walk, int bits);

/* Follow TNT bits and TIPs, until neither comes next. */
enum outcome walk_branches(struct walk *walk);

static inline bool walk_is_at_branch(const struct walk *walk)
{
	return walk->used < walk->event->position || walk->event->kind == EVENT_TIP;
}

#endif
