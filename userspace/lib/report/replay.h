/* SPDX-License-Identifier: GPL-2.0 */
/* Decoding a stream again, for a finding that follows the calls of a few functions. */
#ifndef PTSNAP_REPORT_REPLAY_H
#define PTSNAP_REPORT_REPLAY_H

#include "report/final_stack.h"

struct watched {
	const char *pattern; /* of a function's name, not demangled */
	int role; /* any number but 0 */
};

/*
 * Gets each call, with the @role of its function or 0.  @final has the running task's stack, in
 * which a function that is entered or left is innermost.
 */
typedef void (*replay_fn)(void *context, const struct call *call, int role,
			  const struct final_stack *final);

/* Decode all of @stream.  @watched ends with a NULL pattern. */
void replay(struct recording *recording, const struct stream *stream, const struct watched *watched,
	    replay_fn take, void *context);

#endif
