/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_COMMON_EVENT_MERGE_H
#define PTSNAP_WRITE_COMMON_EVENT_MERGE_H

#include "recording/recording.h"

/* Set in a place that is only the time on a clock of its own. */
#define UNPLACED (UINT64_C(1) << 63)

struct merged_event {
	const struct ftrace_buffer *buffer;
	u32 cpu;
	int tid;
	u64 time; /* on the buffer's clock */
	u64 place; /* on perf's clock */
	u64 lost; /* just before it, as in struct ftrace_page */
	void *data;
	size_t size;
};

/*
 * Pass the events of all ftrace's buffers, or only those of @cpu unless that is -1, to
 * @take in order of time.  Those whose clock cannot be set against the others come last.
 */
void merge_events(const struct recording *recording, int cpu,
		  void (*take)(void *context, const struct merged_event *event), void *context);

#endif
