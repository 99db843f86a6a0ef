/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_CALLS_COUNT_H
#define PTSNAP_CALLS_COUNT_H

#include "calls/search.h"

/*
 * Counting instructions and calls.  Each function counts only what the task @tid
 * ran, or everything if @tid is -1.
 */

/* Count the instructions from the PSB at @offset to the one at @end. */
u64 count_part(struct recording *recording, const struct stream *stream, int tid, size_t offset,
	       size_t end);

/* Count over the whole stream, and note each gap as a loss in @recording. */
u64 count_instructions(struct recording *recording, const struct stream *stream, int tid);

/* The same for the calls that @query keeps, whatever its limit. */
u64 count_calls(struct recording *recording, const struct stream *stream,
		const struct call_query *query);

#endif
