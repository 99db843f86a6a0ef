// SPDX-License-Identifier: GPL-2.0
#include "decode/runs.h"

/* The cache has a slot for every so many bytes of trace, between these numbers. */
#define BYTES_PER_SLOT 64
#define MIN_SLOTS 256
#define MAX_SLOTS 32768

/* A run ends once it has this many instructions, so that another block would still fit. */
#define MAX_RUN_COUNT 256

/* A run that is being worked out. */
struct maker {
	struct graph *graph;
	struct run_list *list; /* or NULL */
	u32 key;
	int left; /* how many of the key's bits are still to be used; they are its lowest */
	u32 next;
	u32 pushed;
	u32 count;
};

void runs_init(struct runs *runs, struct graph *graph, size_t trace_size)
{
	size_t count = MIN_SLOTS;

	while (count < MAX_SLOTS && count * BYTES_PER_SLOT < trace_size)
		count *= 2;
	*runs = (struct runs){ graph, (count - 1) * sizeof(struct run),
			       xzalloc(count * sizeof(struct run)) };
	if (graph->blocks.detail != FLOW_COUNTS)
		runs->lists = must(
			aligned_alloc(sizeof(struct run_list), count * sizeof(struct run_list)));
}

void runs_release(struct runs *runs)
{
	free(runs->slots);
	free(runs->lists);
	free(runs->filled.items);
}

void runs_forget(struct runs *runs)
{
	array_for_each(slot, &runs->filled)
		runs->slots[*slot].first = NO_NODE;
	runs->filled.count = 0;
}

/* Does the link from @from to @to, its successor if it is @taken, leave any call stack as it is? */
static bool stays_in_function(struct graph *graph, u32 from, u32 to, bool taken)
{
	struct node *node = &graph->nodes.items[from];
	const struct function *function;

	if (node->stays >> taken & 1)
		return true;
	if (node->branch >= BRANCH_CALL || to == NO_NODE)
		return false;
	function = node->block->function;
	if (function_is_thunk(function) ||
	    function->start != graph_visit(graph, to)->block->function->start)
		return false;
	node->stays |= 1 << taken;
	return true;
}

static void list_block(struct maker *maker, u32 to, bool taken)
{
	const struct node *node = &maker->graph->nodes.items[maker->next];
	struct run_list *list = maker->list;
	bool is_notable = maker->graph->blocks.detail == FLOW_EVERY_BLOCK ||
			  !stays_in_function(maker->graph, maker->next, to, taken);

	list->blocks[list->count] = node->block;
	list->count += is_notable || list->next_key || node->sets_sp;
	list->next_key = is_notable ? KEY_LIST_FIRST : 0;
}

/* Add the node that the run has got to, and go on to @to, which may be NO_NODE. */
static inline void add_node(struct maker *maker, u32 to, bool taken)
{
	maker->count += maker->graph->nodes.items[maker->next].count;
	if (maker->list)
		list_block(maker, to, taken);
	maker->next = to;
}

/*
 * A return is compressed to a bit of 1 if any bit comes before the next TIP.  The processor
 * pops its stack at every return, even one that is not compressed, such as a retpoline's.
 */
static inline enum run_exit add_return(struct maker *maker)
{
	u32 pushed = maker->pushed;

	if (maker->left && !(maker->key >> (maker->left - 1) & 1))
		return RUN_BLOCKED;
	maker->pushed = NO_NODE;
	add_node(maker, maker->left ? pushed : NO_NODE, false);
	if (!maker->left)
		return pushed ? RUN_BRANCHES_BY_TIP : RUN_RETURNS_BY_TIP;
	maker->left--;
	return pushed ? RUN_GOES_ON : RUN_RETURNS;
}

/* Add the next node, which is @node. */
static inline enum run_exit extend(struct maker *maker, struct node node)
{
	bool taken = node.is_direct;

	if (node.branch == BRANCH_CONDITIONAL) {
		if (!maker->left)
			return RUN_BLOCKED;
		taken = maker->key >> --maker->left & 1;
	} else if (node.branch == BRANCH_RETURN) {
		return add_return(maker);
	} else if (!node.count) {
		return RUN_BLOCKED;
	} else if (node.pushes_return) {
		maker->pushed = graph_successor(maker->graph, maker->next, false);
	}
	if (node.branch && !node.is_direct) {
		add_node(maker, NO_NODE, false);
		return RUN_BRANCHES_BY_TIP;
	}
	add_node(maker, graph_successor(maker->graph, maker->next, taken), taken);
	return RUN_GOES_ON;
}

static inline bool has_room(const struct maker *maker)
{
	return (maker->left || (maker->key & KEY_TIP_FOLLOWS)) && maker->count < MAX_RUN_COUNT &&
	       !(maker->list && maker->list->count == MAX_RUN_LISTED);
}

void runs_make(struct runs *runs, struct run *slot, u32 first, u32 key)
{
	const int bits = 31 - __builtin_clz(key % KEY_LIST_FIRST);
	struct maker maker = { runs->graph, NULL, key, bits, first };
	enum run_exit exit = RUN_GOES_ON;

	if (runs->lists) {
		maker.list = &runs->lists[slot - runs->slots];
		*maker.list = (struct run_list){ .next_key = key & KEY_LIST_FIRST };
	}
	while (exit == RUN_GOES_ON && has_room(&maker)) {
		const struct node *node = graph_visit(maker.graph, maker.next);

		if (maker.pushed && node->pushes_return)
			break;
		exit = extend(&maker, *node);
	}
	if (slot->first == NO_NODE)
		*array_push(&runs->filled) = slot - runs->slots;
	*slot = (struct run){ first,	   maker.next, maker.pushed, bits - maker.left,
			      maker.count, key,	       exit };
}
