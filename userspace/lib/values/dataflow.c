// SPDX-License-Identifier: GPL-2.0
#include "values/dataflow.h"

u32 dataflow_add_term(struct dataflow *flow, struct term term)
{
	u32 id = flow->terms.count;

	for (int i = 0; i < 2 && term.op > TERM_OPAQUE; i++) {
		struct term *input = &flow->terms.items[term.inputs[i]];

		if (input->op == TERM_CONSTANT)
			continue;
		term.next_use[i] = input->uses;
		input->uses = id << USE_SHIFT | i;
	}
	*array_extend(&flow->terms) = term;
	return id;
}

void dataflow_release(struct dataflow *flow)
{
	for (size_t i = 0; i < flow->history->threads.count; i++)
		for (int reg = 0; reg < NR_GENERAL; reg++)
			free(flow->registers[i][reg].terms.items);
	free(flow->registers);
	free(flow->terms.items);
	free(flow->accesses.items);
	free(flow->facts.items);
	free(flow->branches.items);
}

size_t dataflow_log_index(const struct dataflow *flow, const struct register_log *log, u32 position)
{
	size_t low = 0, high = log->terms.count;

	/* The first entry is what the register held before the thread's first step. */
	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		if (flow->terms.items[log->terms.items[middle]].position < position)
			low = middle;
		else
			high = middle;
	}
	return low;
}

u32 dataflow_register(const struct dataflow *flow, u32 position, unsigned int reg, bool is_after)
{
	u32 thread = history_chunk(flow->history, position)->thread;
	const struct register_log *log = &flow->registers[thread][reg];

	return log->terms.items[dataflow_log_index(flow, log, position + is_after)];
}

u32 dataflow_first_access(const struct dataflow *flow, u32 position)
{
	size_t low = 1, high = flow->accesses.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (flow->accesses.items[middle].position < position)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int compare_branches(const void *position, const void *branch)
{
	return compare_u64(*(const u32 *)position, ((const struct branch_taken *)branch)->position);
}

u32 dataflow_branch(const struct dataflow *flow, u32 position)
{
	const struct branch_taken *branch = flow->branches.count ?
						    bsearch(&position, flow->branches.items,
							    flow->branches.count, sizeof(*branch),
							    compare_branches) :
						    NULL;

	return branch ? branch->condition : 0;
}
