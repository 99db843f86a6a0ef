/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The decoder.  From a stream's packets and the code that ran, it works out the
 * control flow, and gives it to a callback as a series of steps.  It never fails:
 * what cannot be decoded becomes a FLOW_GAP.
 */
#ifndef PTSNAP_DECODE_FLOW_H
#define PTSNAP_DECODE_FLOW_H

#include "decode/block.h"

enum flow_kind {
	FLOW_BLOCK, /* the first @count instructions of @block ran */
	FLOW_REACHED, /* execution got to @address, but the trace shows nothing run there yet */
	FLOW_INTERRUPT, /* an interrupt or exception entered a traced handler at @address */
	FLOW_PAUSED, /* tracing stopped, as when a thread enters the kernel */
	FLOW_GAP, /* part of the flow is missing, and @problem says why */
	FLOW_SAMPLE, /* perf took @sample here */
};

struct flow_step {
	enum flow_kind kind;
	u8 count;
	bool asynchronous; /* with FLOW_PAUSED: by an interrupt or a fault, not a branch */
	bool is_loss; /* with FLOW_GAP: false if that part was never meant to be recorded */
	int tid; /* -1 if the task is not known */
	u64 tsc; /* never decreases; 0 while the time is unknown */
	u64 address; /* with FLOW_GAP: where code is missing, or 0 if that is not the cause */
	union {
		const struct block *block; /* at @address; it lasts as long as the decoder */
		const char *problem; /* lasts as long as the recording */
		const struct sample *sample;
	};
};

typedef void (*flow_fn)(void *context, const struct flow_step *step);

/* Decode @stream from the PSB at @offset to its end, and call @take for each step. */
void flow_decode(const struct recording *recording, const struct stream *stream, size_t offset,
		 struct image *image, flow_fn take, void *context);

/*
 * A decoder for a caller that wants only parts of a stream.  Each flow_run() goes
 * from the PSB at @offset to a later PSB or the stream's end, and must not start
 * before the previous one ended.  Adjacent parts give the same steps as one run.
 */
struct flow;

struct flow *flow_create(const struct recording *recording, const struct stream *stream,
			 struct image *image, flow_fn take, void *context);
void flow_run(struct flow *flow, size_t offset, size_t end);
void flow_destroy(struct flow *flow);

/* Note a gap in @stream as a loss in @recording, which makes the output partial. */
void flow_miss(struct recording *recording, const struct stream *stream, const char *problem);

struct pt_config;

/* Set up libipt's @config for @stream from @offset on: the processor, its clocks and filters. */
void flow_configure(struct pt_config *config, const struct recording *recording,
		    const struct stream *stream, size_t offset);

#endif
