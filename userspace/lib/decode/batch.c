// SPDX-License-Identifier: GPL-2.0
#include "decode/batch.h"

void flow_batch_expand(const struct flow_batch *batch, flow_fn take, void *context)
{
	array_for_each(step, &batch->steps) {
		struct flow_step one = *step;

		if (step->kind != FLOW_BLOCKS) {
			take(context, step);
			continue;
		}
		one.kind = FLOW_BLOCK;
		for (size_t i = 0; i < step->length; i++) {
			one.block = batch->blocks.items[step->first + i];
			one.address = one.block->address;
			one.count = one.block->count;
			take(context, &one);
		}
	}
}

u64 flow_batch_follow(struct flow_batch *batch, u64 tsc)
{
	struct flow_step *steps = batch->steps.items;

	for (size_t i = 0; i < batch->steps.count && steps[i].tsc < tsc; i++)
		steps[i].tsc = tsc;
	return batch->steps.count ? steps[batch->steps.count - 1].tsc : tsc;
}

void flow_batch_release(struct flow_batch *batch)
{
	free(batch->steps.items);
	free(batch->blocks.items);
	*batch = (struct flow_batch){};
}
