/* SPDX-License-Identifier: GPL-2.0 */
/* The events of all ftrace's buffers and CPUs, merged into one sequence in order of time. */
#ifndef PTSNAP_WRITE_COMMON_EVENT_MERGE_H
#define PTSNAP_WRITE_COMMON_EVENT_MERGE_H

#include "recording/recording.h"

/* Set in a perf_time that could not be converted, and is still on the buffer's clock. */
#define OWN_CLOCK (UINT64_C(1) << 63)

struct merged_event {
	const struct ftrace_buffer *buffer;
	u32 cpu;
	int tid;
	u64 time; /* on the buffer's clock */
	u64 perf_time; /* the same time on perf's clock, or with OWN_CLOCK */
	u64 lost; /* how many events were lost just before it, as in struct ftrace_page */
	void *data;
	size_t size;
};

/*
 * Pass the events of @cpu, or of all CPUs if that is -1, to @take in order of time.  Events
 * whose clock cannot be converted to perf's come last.  Each is valid only during the call.
 */
void merge_events(const struct recording *recording, int cpu,
		  void (*take)(void *context, const struct merged_event *event), void *context);

/* The same for just one of @recording's buffers. */
void merge_buffer_events(const struct recording *recording, const struct ftrace_buffer *only,
			 int cpu, void (*take)(void *context, const struct merged_event *event),
			 void *context);

#endif
