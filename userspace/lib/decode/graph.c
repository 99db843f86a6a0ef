// SPDX-License-Identifier: GPL-2.0
#include "decode/graph.h"

#define MIN_DOMAIN_SIZE 256

void graph_init(struct graph *graph, const struct position *position, enum flow_detail detail)
{
	*graph = (struct graph){ { position, detail }, .epoch = 1, .epoch_until = TIME_FINAL };
	array_push(&graph->nodes); /* NO_NODE */
}

static void destroy_domain(void *domain)
{
	free(((struct domain *)domain)->slots);
	free(domain);
}

void graph_release(struct graph *graph)
{
	table_release(&graph->domains, destroy_domain);
	free(graph->nodes.items);
	blocks_release(&graph->blocks);
}

bool graph_renew(struct graph *graph)
{
	u64 time = graph->blocks.position->time;

	if (time >= graph->epoch_from && time < graph->epoch_until)
		return false;
	graph->epoch++;
	graph->epoch_from = 0;
	graph->epoch_until = TIME_FINAL;
	graph->latest = NULL;
	return true;
}

static struct domain *find_domain(struct graph *graph, uintptr_t key)
{
	struct domain *domain = table_get(&graph->domains, key);

	if (domain)
		return domain;
	domain =
		xmemdup(&(struct domain){ xzalloc(MIN_DOMAIN_SIZE * sizeof(u32)), MIN_DOMAIN_SIZE },
			sizeof(*domain));
	table_put(&graph->domains, key, domain);
	return domain;
}

static inline struct domain *domain_of(struct graph *graph, u64 address, int bits)
{
	bool is_kernel = is_kernel_address(address);
	/* A space is aligned, which leaves two bits of its address for the mode. */
	uintptr_t key = (is_kernel ? 4 : (uintptr_t)graph->blocks.position->space) |
			(bits / 32 + 1);

	if (graph->current_keys[is_kernel] != key) {
		graph->current_keys[is_kernel] = key;
		graph->current[is_kernel] = find_domain(graph, key);
	}
	return graph->current[is_kernel];
}

/* Returns the slot that has the node at @address, or the free one where it belongs. */
static inline u32 *find_slot(const struct graph *graph, const struct domain *domain, u64 address)
{
	for (size_t i = table_hash(&graph->domains, address);; i++) {
		u32 *slot = &domain->slots[i & (domain->size - 1)];

		if (*slot == NO_NODE || graph->nodes.items[*slot].address == address)
			return slot;
	}
}

static void grow(const struct graph *graph, struct domain *domain)
{
	struct domain old = *domain;

	domain->size *= 4;
	domain->slots = xzalloc(domain->size * sizeof(u32));
	for (size_t i = 0; i < old.size; i++)
		if (old.slots[i] != NO_NODE)
			*find_slot(graph, domain,
				   graph->nodes.items[old.slots[i]].address) = old.slots[i];
	free(old.slots);
}

u32 graph_find(struct graph *graph, u64 address, int bits)
{
	struct domain *domain = domain_of(graph, address, bits);
	u32 *slot = find_slot(graph, domain, address), index = *slot;

	if (index != NO_NODE)
		return index;
	*slot = index = graph->nodes.count;
	*array_extend(&graph->nodes) = (struct node){ address, .bits = bits };
	if (2 * ++domain->count > domain->size)
		grow(graph, domain);
	return index;
}

static bool leaves_presumed_code(const struct graph *graph, const struct block *block)
{
	return block->is_presumed &&
	       !image_is_presumed(graph->blocks.position->image, block->target);
}

void graph_check(struct graph *graph, struct node *node)
{
	struct block *block = node->block;

	if (!block || !block_is_valid(&graph->blocks, block)) {
		block = block_make(&graph->blocks, node->address, node->bits, graph->latest);
		graph->latest = block;
		*node = (struct node){
			node->address,
			block,
			.bits = node->bits,
			.is_gate = node->is_gate,
			.count = node->is_gate ? 0 : block->count,
			.branch = node->is_gate ? BRANCH_NONE : block->branch,
			.is_direct = block->is_direct,
			/* A call to the next instruction only reads its own address. */
			.pushes_return = block->branch == BRANCH_CALL &&
					 !(block->is_direct && block->target == block->end),
			.sets_sp = block->loads_sp || block->restores_sp,
		};
	} else if (graph->nodes.items[node->successors[true]].is_gate !=
		   leaves_presumed_code(graph, block)) {
		node->successors[true] = NO_NODE;
	}
	node->epoch = graph->epoch;
	node->stays = 0;
	graph->epoch_from = max_u64(graph->epoch_from, block->valid_from);
	graph->epoch_until = min_u64(graph->epoch_until, block->valid_until);
}

static u32 add_gate(struct graph *graph, const struct block *from)
{
	*array_extend(&graph->nodes) = (struct node){ from->target, .bits = from->bits,
						      .is_gate = true };
	return graph->nodes.count - 1;
}

u32 graph_link(struct graph *graph, u32 from, bool taken)
{
	const struct block *block = graph->nodes.items[from].block;
	bool is_exit = taken && leaves_presumed_code(graph, block);
	u32 to = is_exit ? add_gate(graph, block) :
			   graph_find(graph, taken ? block->target : block->end, block->bits);

	graph->nodes.items[from].successors[taken] = to;
	return to;
}
