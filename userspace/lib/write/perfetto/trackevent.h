/* SPDX-License-Identifier: GPL-2.0 */
/* Writing Perfetto's own format: TrackEvent packets for slices and instants on tracks. */
#ifndef PTSNAP_WRITE_PERFETTO_TRACKEVENT_H
#define PTSNAP_WRITE_PERFETTO_TRACKEVENT_H

#include <stdio.h>

#include "base/base.h"

/* Perfetto shows each under its name here, in lower case. */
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

/* A trace that is being written.  Tracks and interned names are numbered from 1. */
struct timeline {
	FILE *file;
	u64 tracks;
	u64 names;
};

void timeline_open(struct timeline *timeline, FILE *file);

/* Each adds a track and returns its number.  @parent is 0 for a track at the top. */
u64 timeline_track(struct timeline *timeline, u64 parent, const char *name);
u64 timeline_process(struct timeline *timeline, int pid, const char *name);
u64 timeline_thread(struct timeline *timeline, int pid, int tid, const char *name);

/* Intern @name, and return the number by which timeline_enter() takes it. */
u64 timeline_name(struct timeline *timeline, const char *name);

/*
 * Begin and end a slice.  Times are in nanoseconds, and the slices of one track must nest.
 * @arguments and @result may be NULL.
 */
void timeline_enter(struct timeline *timeline, u64 track, u64 time, enum category category,
		    u64 name, const char *arguments);
void timeline_leave(struct timeline *timeline, u64 track, u64 time, const char *result);

struct instant {
	enum category category;
	u64 time;
	const char *name;
	const char *detail; /* or NULL */
	int tid; /* or -1 */
	const char *task; /* the name of task @tid, or NULL */
};

void timeline_mark(struct timeline *timeline, u64 track, const struct instant *instant);

#endif
