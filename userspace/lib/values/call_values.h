/* SPDX-License-Identifier: GPL-2.0 */
/* A stream's last calls, with their arguments and results. */
#ifndef PTSNAP_VALUES_CALL_VALUES_H
#define PTSNAP_VALUES_CALL_VALUES_H

#include "calls/call.h"

/*
 * As calls_decode(), but for as far back as values are recovered, and with each call's
 * @values.  If @limit is not 0, only about so many of the last calls are needed.
 */
void calls_with_values(struct recording *recording, const struct stream *stream, u64 limit,
		       call_fn take, void *context);

#endif
