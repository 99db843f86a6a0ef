/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The graph of the code that has run.  A *node* is a place: an address, in one process and one
 * execution mode.  It has the block that is there, and is linked to the nodes that the block
 * leads to.  A large program has many, so they are small, and are known by their index.
 *
 * Code changes with time, but the decoder does not look at the clock for each branch.  The
 * graph has *epochs*: spans of time in which every block that was visited is valid.  A node's
 * block and links are checked at its first visit in each epoch.
 *
 * A direct branch out of presumed code leads to a *gate*: a node of its own, which has the
 * target's block but counts as empty.  So a walk stops there; see presumed.h.
 */
#ifndef PTSNAP_DECODE_GRAPH_H
#define PTSNAP_DECODE_GRAPH_H

#include "base/table.h"
#include "decode/block.h"

#define NO_NODE 0

/* All but @address, @bits and @is_gate is good only after graph_visit(). */
struct node {
	u64 address;
	struct block *block;
	u32 successors[2]; /* the node at the block's end, and at its target; or NO_NODE */
	u32 epoch;
	u8 bits : 7;
	bool is_gate : 1;
	/* These are from the block, so that following the graph need not load that. */
	u8 count;
	u8 branch;
	bool is_direct : 1;
	bool pushes_return : 1; /* it ends in a call that the processor remembers */
	bool sets_sp : 1;
	/* A bit for each successor: the link to it is known to stay in one function, not a thunk. */
	u8 stays : 2;
};

/* The nodes of the kernel or of one process, in one mode: a hash table of their indexes. */
struct domain {
	u32 *slots;
	u32 size; /* a power of two, and at least twice @count */
	u32 count;
};

struct graph {
	struct blocks blocks;
	ARRAY(struct node) nodes;
	u32 epoch;
	u64 epoch_from;
	u64 epoch_until;
	const struct block *latest; /* the last that was made in this epoch, or NULL */
	struct table domains;
	/* The domains last used, for user and kernel addresses */
	struct domain *current[2];
	uintptr_t current_keys[2];
};

void graph_init(struct graph *graph, const struct position *position, enum flow_detail detail);
void graph_release(struct graph *graph);

/*
 * Start a new epoch unless the position is still in this one.  Returns whether it did.  This
 * must be called whenever the position has moved.
 */
bool graph_renew(struct graph *graph);

/* Returns the node at @address in the current process, adding it if need be.  No code is read. */
u32 graph_find(struct graph *graph, u64 address, int bits);

/* The slow halves of the next two. */
void graph_check(struct graph *graph, struct node *node);
u32 graph_link(struct graph *graph, u32 from, bool taken);

/* Returns a node with its block.  The pointer is good until a node is added. */
static inline struct node *graph_visit(struct graph *graph, u32 index)
{
	struct node *node = &graph->nodes.items[index];

	if (node->epoch != graph->epoch)
		graph_check(graph, node);
	return node;
}

/* Returns the node that the visited node @from leads to, if its direct branch is @taken or not. */
static inline u32 graph_successor(struct graph *graph, u32 from, bool taken)
{
	return graph->nodes.items[from].successors[taken] ?: graph_link(graph, from, taken);
}

#endif
