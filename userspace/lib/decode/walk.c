// SPDX-License-Identifier: GPL-2.0
/* Moving through the code.  take_runs() is where the decoder spends its time. */
#include "decode/walk.h"

/* take_runs() comes back after this many, so that it need not check for room or for a loop. */
#define RUNS_AT_ONCE 256

/* So many times that in a row, with no packet used, is taken for an endless loop. */
#define MAX_IDLE_ROUNDS 40

/* walk_may_come_back() assumes the worst after this many blocks. */
#define MAX_PATHS 256

void walk_begin_piece(struct walk *walk)
{
	walk->used = 0;
	walk->event = walk->scan.events;
	walk->mark = walk->scan.marks;
}

/* The processor's stack holds addresses, so a return may go to another process's code. */
static void move_returns(struct walk *walk)
{
	for (u32 i = 1; i <= RETURN_RING_SIZE; i++) {
		u32 *entry = &walk->returns[(walk->return_top - i) % RETURN_RING_SIZE];
		struct node node = walk->graph.nodes.items[*entry];

		if (*entry == NO_NODE)
			return;
		*entry = graph_find(&walk->graph, node.address, node.bits);
	}
}

void walk_check_code(struct walk *walk)
{
	if (graph_renew(&walk->graph)) {
		runs_forget(&walk->runs);
		walk->list_next = true;
	}
	if (walk->space == walk->position.space)
		return;
	walk->space = walk->position.space;
	walk->node = NO_NODE;
	walk->list_next = true;
	move_returns(walk);
	if (!(++walk->space_changes << 8))
		memset(walk->targets, 0, sizeof(walk->targets));
}

void walk_set_time(struct walk *walk, u64 tsc)
{
	if (!tsc || tsc == walk->packet_tsc)
		return;
	walk->packet_tsc = tsc;
	queue_end_blocks(&walk->queue);
	position_advance(&walk->position, tsc);
	walk_check_code(walk);
}

void walk_go_to(struct walk *walk, u64 address, int bits)
{
	walk->enabled = walk->list_next = true;
	walk->address = address;
	walk->bits = bits;
	walk->node = NO_NODE;
}

static void go_to_node(struct walk *walk, u32 node)
{
	walk->node = node;
	walk->address = walk->graph.nodes.items[node].address;
}

static u32 find_node(struct walk *walk)
{
	if (walk->node == NO_NODE) {
		/* The first lookup after a seek may come before any time is known. */
		walk_check_code(walk);
		walk->node = graph_find(&walk->graph, walk->address, walk->bits);
	}
	return walk->node;
}

const struct block *walk_block(struct walk *walk)
{
	return graph_visit(&walk->graph, find_node(walk))->block;
}

enum outcome walk_obstacle(struct walk *walk)
{
	const struct node *node = graph_visit(&walk->graph, find_node(walk));

	if (node->count)
		return WALKING;
	if (node->block->count)
		return AT_GATE;
	return node->block->problem ? NO_CODE : FAILED;
}

void walk_push_return(struct walk *walk)
{
	if (graph_visit(&walk->graph, find_node(walk))->pushes_return)
		walk->returns[walk->return_top++ % RETURN_RING_SIZE] =
			graph_successor(&walk->graph, walk->node, false);
}

void walk_forget_returns(struct walk *walk)
{
	walk->returns[(walk->return_top - 1) % RETURN_RING_SIZE] = NO_NODE;
}

void walk_return(struct walk *walk)
{
	go_to_node(walk, walk->returns[--walk->return_top % RETURN_RING_SIZE]);
	walk->list_next = true;
}

void walk_part(struct walk *walk, int count)
{
	const struct block *block = walk_block(walk);
	struct flow_step *step = queue_add(&walk->queue, FLOW_BLOCK);
	u64 address = block->address;

	step->count = count;
	step->address = address;
	step->block = block;
	while (count--)
		address += block->sizes[count];
	walk_go_to(walk, address, walk->bits);
}

void walk_add_block(struct walk *walk)
{
	struct flow_batch *batch = walk->queue.batch;
	const struct block *block = walk_block(walk);

	walk->queue.count += block->count;
	if (walk->runs.lists) {
		queue_reserve(&walk->queue, 1);
		batch->blocks.items[batch->blocks.count++] = block;
	}
}

void walk_go_on(struct walk *walk)
{
	bool taken = walk_block(walk)->is_direct;

	walk_push_return(walk);
	go_to_node(walk, graph_successor(&walk->graph, walk->node, taken));
	walk->list_next = true;
}

/*
 * Missing code may lead anywhere, and so may a compressed return, since the calls before a
 * gap are not known.  But where nothing executable is mapped, nothing has run.
 */
bool walk_may_come_back(struct walk *walk, int bits)
{
	struct {
		u32 node;
		int bits;
	} paths[MAX_PATHS + 2] = { { find_node(walk), bits } };
	size_t count = 1;

	if (!walk_block(walk)->count &&
	    !image_function(walk->position.image, walk->address).is_code)
		return false;
	for (size_t i = 0; i < count && count <= MAX_PATHS; i++) {
		const struct block *block = graph_visit(&walk->graph, paths[i].node)->block;

		if (i && block_index(block, walk->address) >= 0)
			return true;
		if (paths[i].bits && (block->branch == BRANCH_RETURN || !block->count))
			return true;
		if (!block->count || (block->branch && !block->is_direct))
			continue;
		for (int taken = block->branch > BRANCH_CONDITIONAL; taken <= block->is_direct;
		     taken++) {
			paths[count].bits = paths[i].bits - (block->branch == BRANCH_CONDITIONAL);
			if (paths[count].bits >= 0)
				paths[count++].node = graph_successor(&walk->graph, paths[i].node,
								      taken);
		}
	}
	return count > MAX_PATHS;
}

/* Finish a run that does not say where it leads, and that take_runs() could not. */
static enum outcome end_run(struct walk *walk, enum run_exit exit)
{
	const struct event *event = walk->event;

	if (exit == RUN_BLOCKED)
		return walk_obstacle(walk) ?: FAILED;
	if (exit == RUN_RETURNS)
		return walk->problem ? LOST : FAILED;
	if (event->kind == EVENT_END && !walk->next.exists) {
		walk->enabled = false;
		return ENDED;
	}
	if (!scan_is_at_tip(event, walk->used))
		return FAILED;
	walk->event++;
	walk_set_time(walk, event->tsc);
	walk_go_to(walk, event->address, event->bits);
	return WALKING;
}

/* What take_runs() keeps in registers. */
struct cursor {
	const struct event *event;
	u32 used;
	u32 limit; /* the position of the next event or time mark */
	u32 tip_key; /* KEY_TIP_FOLLOWS if that is a TIP, and else 0 */
	u32 list_key;
	u32 node;
	u32 return_top;
	u64 bits; /* those from @used on */
	u64 count;
	const struct block **out;
};

static inline void find_limit(const struct walk *walk, struct cursor *cursor)
{
	const struct event *event = cursor->event;

	cursor->limit = min_u64(event->position, walk->mark->position);
	cursor->tip_key = event->kind == EVENT_TIP && event->position < walk->mark->position ?
				  KEY_TIP_FOLLOWS :
				  0;
}

/*
 * Take the run that has @key.  It is short and has almost no branch, because each run must
 * wait for the one before, and no processor can predict a trace.
 */
static inline __attribute__((always_inline)) enum run_exit take_run(struct walk *walk,
								    struct cursor *cursor, u32 key,
								    bool lists)
{
	struct run *slot = runs_slot(&walk->runs, cursor->node, key);
	u32 caller = walk->returns[(cursor->return_top - 1) % RETURN_RING_SIZE], pushed;
	u64 bits = scan_bits_at(&walk->scan, cursor->used);
	enum run_exit exit;

	if (__builtin_expect(slot->first != cursor->node || slot->key != key, 0))
		runs_make(&walk->runs, slot, cursor->node, key);
	exit = slot->exit;
	pushed = slot->pushed;
	cursor->node = slot->next ?: caller;
	cursor->bits = bits << slot->used;
	cursor->used += slot->used;
	cursor->count += slot->count;
	if (lists) {
		const struct run_list *list = &walk->runs.lists[slot - walk->runs.slots];

		memcpy(cursor->out, list, sizeof(*list));
		cursor->out += list->count;
		cursor->list_key = list->next_key;
	}
	walk->returns[cursor->return_top % RETURN_RING_SIZE] = pushed;
	cursor->return_top += (pushed != NO_NODE) - (exit == RUN_RETURNS);
	return exit;
}

/* Returns the node at a TIP's address.  Most programs have few targets, and many nodes. */
static inline u32 find_target(struct walk *walk, const struct event *tip)
{
	struct target *target = &walk->targets[(tip->address ^ tip->address >> 12) % TARGETS];
	u32 context = walk->space_changes << 8 | tip->bits;

	if (target->address != tip->address || target->context != context)
		*target = (struct target){ tip->address, context,
					   graph_find(&walk->graph, tip->address, tip->bits) };
	return target->node;
}

/* Follow a branch to the next TIP, unless that changes the time or the mode. */
static inline bool take_plain_tip(struct walk *walk, struct cursor *cursor, enum run_exit exit)
{
	const struct event *tip = cursor->event;

	if (exit == RUN_RETURNS_BY_TIP &&
	    walk->returns[(cursor->return_top - 1) % RETURN_RING_SIZE] != NO_NODE)
		cursor->return_top--;
	if (!scan_is_at_tip(tip, cursor->used) || tip->tsc != walk->packet_tsc ||
	    tip->bits != walk->bits)
		return false;
	cursor->node = find_target(walk, tip);
	cursor->event++;
	find_limit(walk, cursor);
	return true;
}

/*
 * Take runs up to the next time mark, or event other than a TIP.  Returns RUN_GOES_ON unless
 * end_run() has to finish the last.  @lists is a constant, so that counting has its own loop.
 */
static inline __attribute__((always_inline)) enum run_exit take_runs(struct walk *walk, bool lists)
{
	const u32 most = lists ? MAX_LISTED_RUN_BITS : MAX_RUN_BITS;
	struct flow_batch *batch = walk->queue.batch;
	enum run_exit exit = RUN_GOES_ON;
	struct cursor cursor = {
		.event = walk->event,
		.used = walk->used,
		.list_key = lists && walk->list_next ? KEY_LIST_FIRST : 0,
		.node = find_node(walk),
		.return_top = walk->return_top,
		.bits = scan_bits_at(&walk->scan, walk->used),
		.out = lists ? batch->blocks.items + batch->blocks.count : NULL,
	};

	find_limit(walk, &cursor);
	for (int i = 0; i < RUNS_AT_ONCE; i++) {
		u32 left = cursor.limit - cursor.used, key;

		if (left > most)
			key = cursor.bits >> (64 - most) | 1U << most;
		else if (left || cursor.tip_key)
			key = (cursor.bits >> 1 | UINT64_C(1) << 63) >> (63 - left) |
			      cursor.tip_key;
		else
			break;
		exit = take_run(walk, &cursor, key | cursor.list_key, lists);
		if (exit <= RUN_RETURNS && cursor.node != NO_NODE)
			continue;
		if (exit == RUN_RETURNS || exit == RUN_BLOCKED ||
		    !take_plain_tip(walk, &cursor, exit))
			break;
		exit = RUN_GOES_ON;
	}

	walk->event = cursor.event;
	walk->used = cursor.used;
	walk->list_next = cursor.list_key;
	walk->return_top = cursor.return_top;
	walk->queue.count += cursor.count;
	if (lists)
		batch->blocks.count = cursor.out - batch->blocks.items;
	go_to_node(walk, cursor.node);
	return exit == RUN_RETURNS && cursor.node != NO_NODE ? RUN_GOES_ON : exit;
}

static __attribute__((noinline)) enum run_exit take_counted_runs(struct walk *walk)
{
	return take_runs(walk, false);
}

static __attribute__((noinline)) enum run_exit take_listed_runs(struct walk *walk)
{
	/* A list is copied whole, with its count. */
	queue_reserve(&walk->queue, (size_t)(RUNS_AT_ONCE + 1) * MAX_RUN_LISTED);
	return take_runs(walk, true);
}

enum outcome walk_branches(struct walk *walk)
{
	enum outcome outcome = WALKING;
	int idle_rounds = 0;

	while (outcome == WALKING && walk_is_at_branch(walk)) {
		const struct event *event = walk->event;
		u32 used = walk->used;
		enum run_exit exit = walk->runs.lists ? take_listed_runs(walk) :
							take_counted_runs(walk);

		if (exit != RUN_GOES_ON)
			outcome = end_run(walk, exit);
		if (outcome != WALKING)
			break;
		idle_rounds = walk->used == used && walk->event == event ? idle_rounds + 1 : 0;
		if (idle_rounds == MAX_IDLE_ROUNDS)
			return ENDLESS;
		if (walk->used >= walk->mark->position)
			walk_set_time(walk, walk->mark++->tsc);
		if (walk->runs.lists)
			queue_bound(&walk->queue);
	}
	return outcome;
}
