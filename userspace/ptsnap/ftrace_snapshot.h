/* SPDX-License-Identifier: GPL-2.0 */
/* Saving the events of our ftrace instance, up to one instant, while it goes on recording. */
#ifndef PTSNAP_FTRACE_SNAPSHOT_H
#define PTSNAP_FTRACE_SNAPSHOT_H

#include <stdio.h>

#include "base/base.h"

struct ftrace_snapshot;

/* Set the events so far aside.  This is quick.  Complains and returns NULL on failure. */
struct ftrace_snapshot *ftrace_snapshot_begin(void);

/*
 * Write the events as a trace.dat to @file, which is empty.  Complains and returns false if some
 * events or the kernel's symbols are missing.
 */
bool ftrace_snapshot_save(struct ftrace_snapshot *snapshot, FILE *file);

/*
 * Free @snapshot, which may be NULL, and the kernel's snapshot buffer.  Unless they are now
 * in a file, as @is_saved says, its events are left for the next snapshot.
 */
void ftrace_snapshot_end(struct ftrace_snapshot *snapshot, bool is_saved);

#endif
