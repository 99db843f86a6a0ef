/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading ftrace's pages takes them from the kernel.  Until they are saved, a copy stays in /run,
 * which is in memory, so that the next snapshot has them if this one fails or is killed.
 */
#ifndef PTSNAP_UNSAVED_EVENTS_H
#define PTSNAP_UNSAVED_EVENTS_H

#include "base/alloc.h"

/* In place of a CPU, for the text of saved_cmdlines. */
#define UNSAVED_NAMES UINT32_MAX

/* A page of one CPU's events, or the names of tasks. */
struct unsaved_piece {
	u32 cpu;
	u32 size;
	u8 data[]; /* with a NUL after it */
};

struct unsaved_events {
	ARRAY(struct unsaved_piece *) pieces; /* the oldest first */
	int fd; /* of the copy; -1 once that lacks a piece */
	u64 room; /* how much more the copy may take */
};

/*
 * Start with what earlier snapshots left, if they had the same @settings of the instance.  To
 * change its clock or its page size is to empty it.  The caller holds the instance's lock.
 */
void unsaved_open(struct unsaved_events *unsaved, const char *settings);

void unsaved_add(struct unsaved_events *unsaved, u32 cpu, struct bytes contents);

/* Free the pieces, and leave the copy.  Returns whether that has them all. */
bool unsaved_close(struct unsaved_events *unsaved);

/* Remove the copy. */
void unsaved_forget(void);

#endif
