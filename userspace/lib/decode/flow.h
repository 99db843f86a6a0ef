/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_DECODE_FLOW_H
#define PTSNAP_DECODE_FLOW_H

#include "image/image.h"

/* How execution left a block. */
enum branch {
	BRANCH_NONE, /* it ran on, or a condition chose the way */
	BRANCH_JUMP,
	BRANCH_CALL,
	BRANCH_RETURN,
	BRANCH_FAR_RETURN, /* iret, sysret */
};

enum flow_kind {
	FLOW_BLOCK, /* the instructions from @address to @last ran */
	FLOW_REACHED, /* execution got to @address, and was interrupted there */
	FLOW_INTERRUPT, /* and went on at @address, in traced code */
	FLOW_PAUSED, /* tracing stopped: the task is in the kernel, say */
	FLOW_GAP, /* something is missing, and @problem says why */
};

struct flow_step {
	enum flow_kind kind;
	u64 tsc; /* never decreases; 0 while the time is unknown */
	u64 address;
	u64 last;
	enum branch branch;
	const char *problem; /* lasts as long as the recording */
};

typedef void (*flow_fn)(void *context, const struct flow_step *step);

struct pt_config;

/* What libipt must know of the processor and the event, for a stream from @offset. */
void flow_configure(struct pt_config *config, const struct recording *recording,
		    const struct stream *stream, size_t offset);

/* Decode a stream from the PSB at @offset to its end, going on after errors. */
void flow_decode(const struct recording *recording, const struct stream *stream, size_t offset,
		 struct image *image, flow_fn take, void *context);

#endif
