// SPDX-License-Identifier: GPL-2.0
/* The module's reasons for not recording a task, as both commands word them. */
#include <linux/ptsnap.h>

#include "recording/skip_reason.h"

const char *skip_reason_text(u32 skip)
{
	switch (skip) {
	case PTSNAP_SKIP_BUDGET:
		return "the machine's budget was spent; raise the module's budget_mb, or use a smaller -m";
	case PTSNAP_SKIP_USER_BUDGET:
		return "the user's budget was spent; raise the module's user_budget_mb, or use a smaller -m";
	case PTSNAP_SKIP_CGROUP:
		return "buffers had taken a quarter of the memory cgroup's limit; raise its memory.max, or use a smaller -m";
	case PTSNAP_SKIP_MEMLOCK:
		return "the limit on locked memory was reached; raise 'ulimit -l', or use a smaller -m";
	case PTSNAP_SKIP_NO_MEMORY:
		return "there was no memory or address space for a buffer; check 'ulimit -v', or use a smaller -m";
	case PTSNAP_SKIP_BUSY:
		return "another perf event had the PT unit; stop that recording";
	case PTSNAP_SKIP_KERNEL:
		return "it was traced in the kernel too, which a core must not show; record with intel_pt//u";
	case PTSNAP_SKIP_OVERWRITTEN:
		return "other tasks overwrote all its history, or it has not run since recording began; raise the module's machine_mb";
	default:
		return "the kernel refused an event; see its log";
	}
}
