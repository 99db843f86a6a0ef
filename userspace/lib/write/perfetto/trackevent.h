/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_PERFETTO_TRACKEVENT_H
#define PTSNAP_WRITE_PERFETTO_TRACKEVENT_H

#include <stdio.h>

#include "base/base.h"

/* Each is a category of that name, in lower case. */
enum category {
	CATEGORY_CALL = 1,
	CATEGORY_RESUMED,
	CATEGORY_GAP,
	CATEGORY_SAMPLE,
	CATEGORY_CRASH,
	CATEGORY_FTRACE,
	CATEGORY_LOG,
	NR_CATEGORIES,
};

/* A file of Perfetto's TrackEvent packets.  Tracks and names are numbers from 1. */
struct timeline {
	FILE *file;
	u64 tracks;
	u64 names;
};

void timeline_open(struct timeline *timeline, FILE *file);

/* Each returns the new track.  @parent may be 0. */
u64 timeline_track(struct timeline *timeline, u64 parent, const char *name);
u64 timeline_process(struct timeline *timeline, int pid, const char *name);
u64 timeline_thread(struct timeline *timeline, int pid, int tid, const char *name);

/* Returns a number that stands for @name. */
u64 timeline_name(struct timeline *timeline, const char *name);

/* Times are in nanoseconds.  The calls of one track nest. */
void timeline_enter(struct timeline *timeline, u64 track, u64 time, enum category category,
		    u64 name);
void timeline_leave(struct timeline *timeline, u64 track, u64 time);

struct instant {
	enum category category;
	u64 time;
	const char *name;
	const char *detail; /* or NULL */
	int tid; /* or -1 */
	const char *task; /* its name, or NULL */
};

void timeline_mark(struct timeline *timeline, u64 track, const struct instant *instant);

#endif
