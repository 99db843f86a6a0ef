/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's log, as a vmcore or the module's notes kept it. */
#ifndef PTSNAP_RECORDING_LOG_H
#define PTSNAP_RECORDING_LOG_H

#include "base/alloc.h"

struct log_line {
	u64 time; /* on perf's clock */
	u8 level; /* 0 is KERN_EMERG */
	char *text; /* untrusted; with no newline */
	int tid; /* of the task that printed it; 0 in an interrupt, or if unknown */
};

struct log {
	ARRAY(struct log_line) lines; /* oldest first */
};

static inline void log_release(struct log *log)
{
	array_for_each(line, &log->lines)
		free(line->text);
	free(log->lines.items);
}

#endif
