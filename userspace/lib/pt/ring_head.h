/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_PT_RING_HEAD_H
#define PTSNAP_PT_RING_HEAD_H

#include "base/bytes.h"

/* The newest part of a ring, as its timestamps show it. */
struct head {
	u64 psb; /* the offset of the newest */
	u64 period; /* from there to the next, round the ring */
	u64 length; /* from there to where the trace seems to end */
	bool is_exact; /* the ring never wrapped, so none of @length is older trace */
};

/* Returns false if the trace has no timestamps. */
bool head_estimate(struct bytes ring, struct head *head);

#endif
