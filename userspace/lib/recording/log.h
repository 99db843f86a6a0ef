/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_RECORDING_LOG_H
#define PTSNAP_RECORDING_LOG_H

#include "base/alloc.h"

struct log_line {
	u64 time; /* on perf's clock */
	u8 level; /* 0 is KERN_EMERG */
	char *text; /* untrusted; with no newline */
	int tid; /* that printed it; 0 in an interrupt, or if unknown */
};

/* The kernel's log, oldest line first. */
struct log {
	ARRAY(struct log_line) lines;
};

static inline void log_release(struct log *log)
{
	array_for_each(line, &log->lines)
		free(line->text);
	free(log->lines.items);
}

#endif
