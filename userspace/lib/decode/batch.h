/* SPDX-License-Identifier: GPL-2.0 */
/* The decoder's output: the steps of the control flow, in batches. */
#ifndef PTSNAP_DECODE_BATCH_H
#define PTSNAP_DECODE_BATCH_H

#include "decode/block.h"

enum flow_kind {
	FLOW_BLOCKS, /* whole blocks ran, with @count instructions; the batch lists @length of them */
	FLOW_BLOCK, /* the first @count instructions of @block ran */
	FLOW_REACHED, /* execution got to @address, but the trace shows nothing run there yet */
	FLOW_INTERRUPT, /* an interrupt or exception entered a traced handler at @address */
	FLOW_PAUSED, /* tracing stopped, as when a thread enters the kernel */
	FLOW_GAP, /* part of the flow is missing, and @problem says why */
	FLOW_SAMPLE, /* perf took @sample here */
};

struct flow_step {
	u8 kind; /* an enum flow_kind */
	bool asynchronous; /* with FLOW_PAUSED: by an interrupt or a fault, not a branch */
	bool is_loss; /* with FLOW_GAP: false if that part was never meant to be recorded */
	int tid; /* -1 if the task is not known */
	u64 tsc; /* never decreases; 0 while the time is unknown */
	u64 count; /* of instructions; 0 in the steps that run none */
	u64 address; /* with FLOW_GAP: where code is missing, or 0 if that is not the cause */
	union {
		const struct block *block; /* at @address; it lasts as long as the decoder */
		const char *problem; /* lasts as long as the recording */
		const struct sample *sample;
		struct {
			u32 first; /* an index into the batch's blocks */
			u32 length;
		};
	};
};

/* Zeroed, it is empty.  It can be read in either direction. */
struct flow_batch {
	ARRAY(struct flow_step) steps;
	ARRAY(const struct block *) blocks;
};

typedef void (*flow_fn)(void *context, const struct flow_step *step);
typedef void (*flow_batch_fn)(void *context, const struct flow_batch *batch);

/* Call @take for each step, but in place of a FLOW_BLOCKS give it a FLOW_BLOCK for each block. */
void flow_batch_expand(const struct flow_batch *batch, flow_fn take, void *context);

/*
 * Make a batch that was decoded by itself follow on from another, which ended at @tsc: move
 * any earlier steps up to that time.  Returns the time at which it then ends.
 */
u64 flow_batch_follow(struct flow_batch *batch, u64 tsc);

static inline void flow_batch_empty(struct flow_batch *batch)
{
	batch->steps.count = batch->blocks.count = 0;
}

void flow_batch_release(struct flow_batch *batch);

#endif
