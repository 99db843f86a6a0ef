/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_DECODE_CALL_H
#define PTSNAP_DECODE_CALL_H

#include "image/image.h"

enum call_kind {
	CALL_ENTER,
	CALL_LEAVE, /* of an earlier CALL_ENTER with the same tid and depth */
	CALL_GAP, /* no function entered before it will be seen to leave */
};

/* One line of a function graph. */
struct call {
	enum call_kind kind;
	int tid;
	u32 depth; /* among the calls that the trace has shown */
	u64 tsc;
	u64 enter_tsc; /* with CALL_LEAVE */
	struct function function;
	const char *problem; /* with CALL_GAP */
};

typedef void (*call_fn)(void *context, const struct call *call);

#endif
