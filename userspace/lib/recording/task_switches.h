/* SPDX-License-Identifier: GPL-2.0 */
/* Which task a stream shows at a given time, from the context switches of its CPU. */
#ifndef PTSNAP_RECORDING_TASK_SWITCHES_H
#define PTSNAP_RECORDING_TASK_SWITCHES_H

#include "recording/recording.h"

/* Returns how many of a CPU's context switches had happened by @time. */
size_t task_switches_by(const struct stream *stream, u64 time);

/* Returns the tid that was running at @time, or -1 if that is not known. */
int task_running_at(const struct stream *stream, u64 time);

/* Returns the tid that takes over from @tid in a context switch at about @time. */
int task_switched_to(const struct stream *stream, int tid, u64 time);

/* Returns whether @tid may have run on another CPU than @stream's between the two times. */
bool task_ran_elsewhere(const struct recording *recording, const struct stream *stream, int tid,
			u64 from, u64 to);

/* Returns the last known name of @tid, or NULL. */
const char *task_find_name(const struct recording *recording, int tid);

#endif
