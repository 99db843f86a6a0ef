/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_DECODE_FLOW_H
#define PTSNAP_DECODE_FLOW_H

#include "decode/block.h"

enum flow_kind {
	FLOW_BLOCK, /* the first @count instructions of @block ran */
	FLOW_REACHED, /* execution got to @address, and the trace shows no more of it there */
	FLOW_INTERRUPT, /* it was interrupted, and went on at @address, in traced code */
	FLOW_PAUSED, /* tracing stopped: the task is in the kernel, say */
	FLOW_GAP, /* something is missing, and @problem says why */
	FLOW_SAMPLE,
};

struct flow_step {
	enum flow_kind kind;
	u8 count;
	bool asynchronous; /* with FLOW_PAUSED: by an interrupt or a fault, not a branch */
	bool is_loss; /* with FLOW_GAP: else nobody asked for what is missing */
	int tid; /* or -1 */
	u64 tsc; /* never decreases; 0 while the time is unknown */
	u64 address; /* with FLOW_GAP, where code is missing, if that is the cause */
	union {
		const struct block *block; /* at @address; it lasts as long as the decoder */
		const char *problem; /* lasts as long as the recording */
		const struct sample *sample;
	};
};

typedef void (*flow_fn)(void *context, const struct flow_step *step);

/* Decode a stream from the PSB at @offset to its end, going on after errors. */
void flow_decode(const struct recording *recording, const struct stream *stream, size_t offset,
		 struct image *image, flow_fn take, void *context);

/*
 * The same in parts, each from a PSB to a later one or the end, and each later
 * than the last.  Parts that meet give the steps that one call would.
 */
struct flow;

struct flow *flow_create(const struct recording *recording, const struct stream *stream,
			 struct image *image, flow_fn take, void *context);
void flow_run(struct flow *flow, size_t offset, size_t end);
void flow_destroy(struct flow *flow);

/* Note in the recording that the output lacks what a gap in @stream hides. */
void flow_miss(struct recording *recording, const struct stream *stream, const char *problem);

struct pt_config;

/* What libipt must know of the processor and the event, for a stream from @offset. */
void flow_configure(struct pt_config *config, const struct recording *recording,
		    const struct stream *stream, size_t offset);

#endif
