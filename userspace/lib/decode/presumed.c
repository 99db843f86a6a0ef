// SPDX-License-Identifier: GPL-2.0
/*
 * A scout goes on from the gate, and lists nothing.  It succeeds if the trace gives an address
 * in the function that was entered, before that has returned.  An address in one of its callees
 * proves nothing, since another function may call the same.  The exception is the stream's
 * last address, since that call was still in progress when the code was saved.
 *
 * Another function may also have used another number of bits.  So scouts start from the return
 * with each number, and the walk goes on there only if just one of them reaches the next event.
 */
#include "decode/presumed.h"

/* For all the scouts of one question together, which bounds its time. */
#define MAX_BLOCKS 4096

enum verdict {
	UNDECIDED,
	CONFIRMED,
	REFUTED,
	UNKNOWN,
	RETURNED, /* from the function, by a compressed return */
};

struct scout {
	struct walk *walk;
	int *blocks_left;
	const struct function *function; /* NULL if any address will do */
	const struct event *event;
	u32 used;
	u32 node;
	int depth; /* its calls, less its returns */
	u32 returns[RETURN_RING_SIZE];
};

/* Returns a scout at the walk's place. */
static struct scout make_scout(struct walk *walk, const struct function *function, int *blocks_left)
{
	struct scout scout = { walk, blocks_left, function, walk->event, walk->used, walk->node };

	memcpy(scout.returns, walk->returns, sizeof(scout.returns));
	return scout;
}

static u32 *return_slot(struct scout *scout)
{
	return &scout->returns[(scout->walk->return_top + scout->depth) % RETURN_RING_SIZE];
}

static bool is_proof(const struct scout *scout, u64 address)
{
	const struct function *function = scout->function;

	return !function ||
	       (!scout->depth && address >= function->start && address < function->end);
}

/* Is @event the end of the stream, or the end of tracing just before that? */
static bool is_last(const struct scout *scout, const struct event *event)
{
	const struct walk *walk = scout->walk;

	event += event->kind == EVENT_DISABLE;
	return event->kind == EVENT_END && event->position == scout->used &&
	       walk->scan.reader.trace.size == walk->position.stream->trace.size;
}

/* Go to the address of the next event. */
static enum verdict follow(struct scout *scout)
{
	const struct event *event = scout->event++;

	scout->node = graph_find(&scout->walk->graph, event->address, event->bits);
	return is_proof(scout, event->address) ? CONFIRMED : UNDECIDED;
}

/* The next event should end tracing, and the one after it resume at @address. */
static enum verdict pass_kernel(struct scout *scout, u64 address)
{
	const struct event *event = scout->event;

	if (event->position != scout->used)
		return REFUTED;
	if (event->kind != EVENT_DISABLE)
		return UNKNOWN;
	if (!scout->function || is_last(scout, event))
		return CONFIRMED;
	event = ++scout->event;
	return event->kind == EVENT_ENABLE && event->address == address ? follow(scout) : UNKNOWN;
}

/* The scout has come to @address, which the next event gives. */
static enum verdict arrive(struct scout *scout, u64 address)
{
	if (is_proof(scout, address))
		return CONFIRMED;
	if (scout->event->kind != EVENT_INTERRUPT)
		return UNKNOWN;
	scout->event++;
	return is_last(scout, scout->event) ? CONFIRMED : pass_kernel(scout, address);
}

/* Returns the address that the scout must reach before it uses a packet, or NULL. */
static const u64 *find_stop(const struct scout *scout)
{
	const struct psb_state *next = &scout->walk->next;
	const struct event *event = scout->event;

	if (scout->used != event->position)
		return NULL;
	if (event->kind >= EVENT_INTERRUPT && event->kind <= EVENT_PTWRITE)
		return &event->address;
	return event->kind == EVENT_END && next->enabled ? &next->address : NULL;
}

static bool bit_at(const struct scout *scout, u32 position)
{
	return scan_bits_at(&scout->walk->scan, position) >> 63;
}

static enum verdict take_return(struct scout *scout)
{
	bool leaves_function = scout->function && !scout->depth;
	const struct event *event = scout->event;

	scout->depth--;
	scout->node = *return_slot(scout);
	if (scout->used == event->position) {
		if (event->kind != EVENT_TIP ||
		    (scout->node != NO_NODE &&
		     event->address != scout->walk->graph.nodes.items[scout->node].address))
			return REFUTED;
		return leaves_function ? UNKNOWN : follow(scout);
	}
	if (!bit_at(scout, scout->used++))
		return REFUTED;
	if (scout->node == NO_NODE)
		return UNKNOWN;
	return leaves_function ? RETURNED : UNDECIDED;
}

static enum verdict take_block(struct scout *scout)
{
	struct graph *graph = &scout->walk->graph;
	const struct node *node = graph_visit(graph, scout->node);
	const struct block *block = node->block;
	const u64 *stop = find_stop(scout);
	bool taken = block->is_direct;

	if (stop && (*stop == block->address || block_index(block, *stop) > 0))
		return arrive(scout, *stop);
	if (!block->count || (scout->function && block->is_presumed))
		return UNKNOWN;
	if (node->pushes_return) {
		*return_slot(scout) = graph_successor(graph, scout->node, false);
		scout->depth++;
	}

	if (block->branch == BRANCH_RETURN)
		return take_return(scout);
	if (block->branch > BRANCH_RETURN)
		return pass_kernel(scout, block->end);
	if (block->branch && !block->is_direct)
		return scan_is_at_tip(scout->event, scout->used) ? follow(scout) : REFUTED;
	if (block->branch == BRANCH_CONDITIONAL) {
		if (scout->used == scout->event->position)
			return REFUTED;
		taken = bit_at(scout, scout->used++);
	}
	scout->node = graph_successor(graph, scout->node, taken);
	return UNDECIDED;
}

static enum verdict send(struct scout *scout)
{
	enum verdict verdict = scout->walk->doubt ? UNKNOWN : UNDECIDED;

	while (verdict == UNDECIDED)
		verdict = --*scout->blocks_left < 0 ? UNKNOWN : take_block(scout);
	return verdict;
}

/* Returns the function behind the gate.  If its bounds are unknown, its first block must do. */
static struct function find_callee(struct walk *walk)
{
	struct function function = image_function(walk->position.image, walk->address);

	if (!function_is_bounded(&function))
		function.end = walk_block(walk)->end;
	return function;
}

bool presumed_exit_is_confirmed(struct walk *walk)
{
	const struct function callee = find_callee(walk);
	int blocks_left = MAX_BLOCKS;
	struct scout scout = make_scout(walk, &callee, &blocks_left);

	return send(&scout) == CONFIRMED;
}

u32 presumed_find_return(struct walk *walk)
{
	const struct function callee = find_callee(walk);
	int blocks_left = MAX_BLOCKS;
	struct scout first = make_scout(walk, &callee, &blocks_left);

	if (send(&first) != RETURNED || first.event != walk->event)
		return 0;
	for (u32 position = walk->used; position < walk->event->position; position++) {
		struct scout scout = make_scout(walk, NULL, &blocks_left);
		enum verdict verdict;

		scout.used = position;
		verdict = take_return(&scout) ?: send(&scout);
		if (verdict != (position + 1 == first.used ? CONFIRMED : REFUTED))
			return 0;
	}
	return first.used;
}
