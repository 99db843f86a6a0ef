/* SPDX-License-Identifier: GPL-2.0 */
/* A recording as trace.dat, for trace-cmd and KernelShark. */
#ifndef PTSNAP_WRITE_FTRACE_TRACEDAT_H
#define PTSNAP_WRITE_FTRACE_TRACEDAT_H

#include "base/output.h"
#include "recording/recording.h"

/*
 * Write ftrace's buffers, the log, and the last @limit calls of each stream, or all if that is
 * 0.  @version is 6 or 7.  Complains and returns false on failure.
 */
bool tracedat_write(struct recording *recording, struct output *output, u64 limit, u32 version);

/* The same for the events of @recording's previous boot, in a file of their own beside that. */
bool tracedat_write_previous_boot(struct recording *recording, struct output *output, u32 version);

#endif
