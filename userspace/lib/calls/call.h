/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_CALLS_CALL_H
#define PTSNAP_CALLS_CALL_H

#include "recording/image.h"

enum call_kind {
	CALL_ENTER,
	CALL_LEAVE, /* of an earlier CALL_ENTER with the same tid and depth */
	CALL_GAP, /* no function entered before it will be seen to leave */
	CALL_SAMPLE,
};

/* One line of a function graph. */
struct call {
	enum call_kind kind;
	int tid;
	u32 depth; /* among the calls that the trace has shown */
	bool resumed; /* with CALL_ENTER: not a new call, but a switch back to its stack */
	bool was_resolver; /* with CALL_LEAVE: it only bound the symbol that is entered next */
	bool is_loss; /* with CALL_GAP: else nobody asked for what is missing */
	u64 tsc;
	u64 enter_tsc; /* with CALL_LEAVE */
	struct function function;
	const char *problem; /* with CALL_GAP */
	const struct sample *sample; /* with CALL_SAMPLE */
};

typedef void (*call_fn)(void *context, const struct call *call);

#endif
