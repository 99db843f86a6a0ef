/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_CALLS_COUNT_H
#define PTSNAP_CALLS_COUNT_H

#include "recording/recording.h"

/* Each counts only what @tid ran, unless that is -1. */

/* The instructions from the PSB at @offset to the one at @end. */
u64 count_part(struct recording *recording, const struct stream *stream, int tid, size_t offset,
	       size_t end);

/* These also note each gap in the recording. */
u64 count_instructions(struct recording *recording, const struct stream *stream, int tid);
u64 count_calls(struct recording *recording, const struct stream *stream, int tid);

#endif
