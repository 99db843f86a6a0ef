/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_DECODE_PSB_PERIOD_H
#define PTSNAP_DECODE_PSB_PERIOD_H

#include <intel-pt.h>

#include "decode/flow.h"
#include "decode/position.h"

/* The processor compresses a return to any of so many calls. */
#define RETURN_STACK_SIZE 64

/* How tracing stands at a PSB. */
struct checkpoint {
	bool exists; /* else no PSB follows the period without a break */
	bool enabled;
	u64 address;
	u64 tsc; /* or 0 */
};

/* A decoder of the packets from one PSB to the next, for flow.c alone. */
struct psb_period {
	struct position position;
	struct blocks blocks;
	flow_fn take;
	void *context;
	size_t sample; /* the next of the stream's */

	/* The state of the walk */
	struct pt_query_decoder *decoder;
	const struct pt_config *config;
	struct checkpoint next;
	int status; /* libipt's, after the last query */
	struct pt_event event;
	bool has_event;
	bool enabled;
	bool has_gap;
	bool in_system_call;
	bool aborted; /* a transaction, whose interrupt is to come */
	u8 bits;
	u8 next_bits; /* once the branch that is to come is taken */
	u64 address;
	struct block *block; /* at @address, if that has been looked up */
	u64 returns[RETURN_STACK_SIZE];
	u32 return_top;
	u32 return_count;
	u32 silent; /* blocks since one needed a packet */
	u64 packet_tsc; /* as libipt last gave it */
	ARRAY(struct flow_step) held; /* until the trace has borne them out */
};

/* Read the PSB+ at which @config begins. */
struct checkpoint psb_period_peek(const struct pt_config *config);

/* Decode the packets of @config, and walk on to @next. */
void psb_period_decode(struct psb_period *period, const struct pt_config *config,
		       struct checkpoint next);

/* Of the samples up to @offset in the stream. */
void psb_period_skip_samples(struct psb_period *period, size_t offset);
void psb_period_pass_samples(struct psb_period *period, size_t offset);

/* Pass on a step that is not in the packets. */
void psb_period_emit(struct psb_period *period, struct flow_step step);

#endif
