/* SPDX-License-Identifier: GPL-2.0 */
/* The events that calls/ produces, for the writers and the report. */
#ifndef PTSNAP_CALLS_CALL_H
#define PTSNAP_CALLS_CALL_H

#include "recording/image.h"

enum call_kind {
	CALL_ENTER,
	CALL_LEAVE, /* ends the last CALL_ENTER with the same tid and depth */
	CALL_GAP, /* trace is missing; the calls that are open get no CALL_LEAVE */
	CALL_SAMPLE, /* a perf sample was taken here */
};

/* An entry to a function or an exit from one, as in a line of ftrace's function graph. */
struct call {
	enum call_kind kind;
	int tid;
	u32 depth; /* 0 for the outermost call that the trace has shown */
	bool resumed; /* with CALL_ENTER: not a new call, but a switch back to its stack */
	bool was_resolver; /* it was the dynamic loader's lazy binding */
	bool is_loss; /* as in struct flow_step */
	u64 tsc;
	u64 enter_tsc; /* with CALL_LEAVE */
	struct function function;
	const char *problem; /* with CALL_GAP */
	const char *values; /* the arguments or the result, if they were asked for; or NULL */
	const struct sample *sample; /* with CALL_SAMPLE */
};

typedef void (*call_fn)(void *context, const struct call *call);

#endif
