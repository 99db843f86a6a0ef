/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_FTRACE_FUNCTION_GRAPH_H
#define PTSNAP_WRITE_FTRACE_FUNCTION_GRAPH_H

#include "base/set.h"
#include "format/dat_v7.h"
#include "recording/recording.h"

/* What a function graph refers to, beyond what the kernel's own tables name. */
struct graph_names {
	struct symbols functions;
	struct set tids;
};

/*
 * Write each stream's last @limit calls, or all if that is 0, as the pages of
 * the open buffer, with times on @clock.
 */
void graph_write(struct datfile *dat, struct recording *recording, const char *clock, u64 limit,
		 struct graph_names *names);

#endif
