/* SPDX-License-Identifier: GPL-2.0 */
/* Calls decoded from PT, as the events of ftrace's function_graph tracer. */
#ifndef PTSNAP_WRITE_FTRACE_FUNCTION_GRAPH_H
#define PTSNAP_WRITE_FTRACE_FUNCTION_GRAPH_H

#include "base/set.h"
#include "format/dat_v7.h"
#include "recording/recording.h"

/* The functions and tasks that a graph refers to, which trace.dat's tables must name. */
struct graph_names {
	struct symbols functions;
	struct set tids;
};

/*
 * Write each stream's last @limit calls, or all if that is 0, as the pages of the buffer that is
 * open in @dat, with times on @clock.  Adds to @names, which the caller releases.
 */
void function_graph_write(struct datfile *dat, struct recording *recording, const char *clock,
			  u64 limit, struct graph_names *names);

#endif
