/* SPDX-License-Identifier: GPL-2.0 */
/* Finding where the trace in a ring ends, when the PT unit's position was not saved. */
#ifndef PTSNAP_PT_RING_HEAD_H
#define PTSNAP_PT_RING_HEAD_H

#include "base/bytes.h"

/* The newest PSB period of a ring, which is the one that holds its head. */
struct ring_head {
	u64 psb; /* the offset of the PSB with the latest timestamp */
	u64 period; /* bytes from @psb to the next PSB, round the ring */
	u64 length; /* bytes from @psb to where the trace seems to end */
	bool is_exact; /* the ring never wrapped, so none of @length is older trace */
};

/* Estimate @head from the packets in @ring.  Returns false if they have no timestamps. */
bool ring_head_estimate(struct bytes ring, struct ring_head *head);

#endif
