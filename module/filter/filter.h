/* SPDX-License-Identifier: GPL-2.0 */
/* The filter, which makes a trace of one mode from a trace of both.  It also builds in user space. */
#ifndef PTSNAP_FILTER_FILTER_H
#define PTSNAP_FILTER_FILTER_H

#include <linux/types.h>
#ifndef __KERNEL__
#include <stdbool.h>
#include <stddef.h>
#endif

#define PTS_TSC_BITS ((1ULL << 56) - 1) /* those that a packet has */

/* Enough room for what the filter makes of @size bytes from a processor. */
#define PTS_FILTER_ROOM(size) ((size) + (size) / 2 + 128)

/**
 * struct pts_crossings - what traces have shown of a processor's changes of mode
 * @prompt: how often the TIP of one sent out a TNT that was not full, and so was not deferred
 * @unclear: how often that TNT was full
 */
struct pts_crossings {
	__u64 prompt;
	__u64 unclear;
};

/**
 * struct pts_filter_input - a trace, and what to keep of it
 * @trace: the packets; those before the first PSB are left out
 * @size: their size in bytes
 * @first_tsc: a PSB period is left out unless its timestamp is from this one
 * @last_tsc: to this one.  With 0 and PTS_TSC_BITS, a period needs no timestamp.
 * @keep_kernel: keep the kernel's flow, and not that of user mode
 * @seen: the sum of earlier results' crossings, for the same kind of processor
 */
struct pts_filter_input {
	const __u8 *trace;
	size_t size;
	__u64 first_tsc;
	__u64 last_tsc;
	bool keep_kernel;
	struct pts_crossings seen;
};

/**
 * struct pts_filter_result - what came of a trace
 * @size: the bytes that were written; 0 if the mode never ran
 * @is_whole: the trace began with a PSB that was in time, so nothing before the output is lost
 * @seen: the crossings in this trace
 */
struct pts_filter_result {
	size_t size;
	bool is_whole;
	struct pts_crossings seen;
};

struct pts_filter_result pts_filter(const struct pts_filter_input *input, __u8 *out, size_t room);

/* A processor that defers such TIPs fills nearly every TNT.  One that does not fills a sixth. */
static inline bool pts_crossings_are_prompt(const struct pts_crossings *seen)
{
	return seen->prompt >= 4 && seen->prompt > seen->unclear;
}

#endif
