/* SPDX-License-Identifier: GPL-2.0 */
/* Decoding a PSB period: the packets from one PSB to the next.  Only flow.c uses this. */
#ifndef PTSNAP_DECODE_PSB_PERIOD_H
#define PTSNAP_DECODE_PSB_PERIOD_H

#include <intel-pt.h>

#include "decode/flow.h"
#include "decode/position.h"
#include "pt/packets.h"

/* The processor remembers this many calls, and can compress the return from each. */
#define RETURN_STACK_SIZE 64

/* What a PSB+ says of the state of tracing. */
struct psb_state {
	bool exists; /* false if the period ends at a cut or at the end of the stream */
	bool enabled;
	u64 address; /* if @enabled */
	u64 tsc; /* 0 if the PSB+ has no timestamp */
};

/* The decoder's state.  One serves all of a stream's periods in turn. */
struct psb_period {
	struct position position;
	struct blocks blocks;
	flow_fn take;
	void *context;
	size_t sample; /* the index of the stream's next sample */

	/* The state of the walk */
	struct pt_query_decoder *decoder;
	const struct pt_config *config;
	struct psb_state next; /* at the PSB that ends this period */
	int status; /* what libipt's last query returned */
	struct pt_event event;
	bool has_event; /* @event was read, and the walk has yet to reach its place */
	bool enabled; /* tracing is on, and execution is at @address */
	bool has_gap; /* the walk has already failed in this period */
	bool in_system_call; /* tracing stopped at a system call */
	bool aborted; /* a transaction aborted, so the next interrupt is the jump to its fallback */
	u8 bits; /* the execution mode: 16, 32 or 64 */
	u8 next_bits; /* the mode from the next address that a packet gives */
	u64 address;
	struct block *block; /* at @address; NULL until it is looked up */
	u64 returns[RETURN_STACK_SIZE]; /* a ring of return addresses, for compressed returns */
	u32 return_top;
	u32 return_count;
	struct tip_scan tip_scan; /* used only after a failure */
	u32 packetless_blocks; /* how many in a row have needed no packet */
	u64 packet_tsc; /* the time that libipt last gave */
	ARRAY(struct flow_step) unconfirmed; /* steps that the trace has yet to confirm */
};

/* Read the PSB+ at which @config begins. */
struct psb_state psb_period_peek(const struct pt_config *config);

/* Decode the period whose packets are in @config.  @next is the PSB+ that follows it. */
void psb_period_decode(struct psb_period *period, const struct pt_config *config,
		       struct psb_state next);

/* Skip the stream's samples up to @offset, or pass each on as a FLOW_SAMPLE. */
void psb_period_skip_samples(struct psb_period *period, size_t offset);
void psb_period_pass_samples(struct psb_period *period, size_t offset);

/* Pass on all queued steps and then @step, which is given the current time and task. */
void psb_period_emit(struct psb_period *period, struct flow_step step);

#endif
