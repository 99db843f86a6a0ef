/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_RECORDING_TASK_SWITCHES_H
#define PTSNAP_RECORDING_TASK_SWITCHES_H

#include "recording/recording.h"

/* How many of a CPU's task switches came by @time. */
size_t tasks_switches_by(const struct stream *stream, u64 time);

/* The task that a stream shows at @time, or -1 if that is not known. */
int tasks_running(const struct stream *stream, u64 time);

/* The one that takes over from @tid in a switch at about @time. */
int tasks_next(const struct stream *stream, int tid, u64 time);

/* May @tid have run on another CPU than @stream's between the two times? */
bool tasks_ran_elsewhere(const struct recording *recording, const struct stream *stream, int tid,
			 u64 from, u64 to);

/* Its name, or NULL. */
const char *tasks_name(const struct recording *recording, int tid);

#endif
