/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The perf events that record one thread or CPU: one for PT, and up to three for
 * sideband, the perf records that say which code and which task the trace was of.
 */
#ifndef PTSNAP_RECORD_EVENTS_H
#define PTSNAP_RECORD_EVENTS_H

#include <linux/mutex.h>

#include "record/charge.h"
#include "record/reaper.h"
#include "record/session.h"

#define PTS_NR_BUFFERS (PTSNAP_BUFFER_PATCHES + 1)
/* A default buffer is halved down to this size before its task is skipped. */
#define PTS_MIN_PT_PAGES 4U
#define PTS_CPU_SIDEBAND_PAGES 16
#define PTS_SAMPLE_TYPE (PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

/**
 * struct pts_target - the thread or CPU that is recorded
 * @session: the request that it is recorded for
 * @task: the thread, or NULL for a CPU
 * @process: the thread's process, or NULL for a CPU
 * @cpu: the CPU, or -1 for a thread
 * @id: the number of its stream in notes, and of its file in perffs
 */
struct pts_target {
	struct pts_session *session;
	struct task_struct *task;
	struct pts_process *process;
	int cpu;
	u64 id;
};

/**
 * struct pts_events - a target's perf events and their buffers
 * @kref: held by the recorder, and by each snapshot in progress
 * @release: has the reaper free this
 * @session: the target's session; holds a reference
 * @adopted: the user's file for the PT event, or NULL if we created that event
 * @event: indexed by &enum ptsnap_buffer; NULL for a kind that is not needed
 * @ring: the buffer of each event
 * @start_time: local_clock() when the events were created
 * @charge: for the rings
 * @mappings_charge: for @mappings
 * @mappings: notes of the task's executable mappings at @start_time
 * @vmcore_notes: the STREAM and RING notes.  These hold physical addresses and
 *	global pids, so they never go into a core or a perffs file.
 * @published: @mappings and @vmcore_notes are in the directory
 * @psb_head: the PT head when a PSB was last forced; only the task uses this
 * @drained: the head of the sideband of tasks when its records were last looked at
 * @waiter: is woken when they should be looked at again
 * @lock: protects @pauses, @paused and @held.  It nests inside freeze_lock and
 *	exec_update_lock, and outside perf's locks.  Nobody holds two at once.
 * @pauses: how many callers need the buffers to stand still
 * @paused: a bit for each event to enable when the last pause ends
 * @held: the PT event is disabled because its task is staying in the kernel
 * @frozen: one of the pauses is for copying the trace of a crash.  Changed under
 *	freeze_lock.
 */
struct pts_events {
	struct kref kref;
	struct pts_release release;
	struct pts_session *session;
	struct file *adopted;
	struct perf_event *event[PTS_NR_BUFFERS];
	struct pts_ring ring[PTS_NR_BUFFERS];
	u64 start_time;
	struct pts_charge charge;
	struct pts_charge mappings_charge;
	struct list_head mappings;
	struct list_head vmcore_notes;
	bool published;
	u64 psb_head;
	u64 drained;
	struct wait_queue_entry waiter;
	struct mutex lock; /* protects pauses, paused and held */
	unsigned int pauses;
	unsigned long paused;
	bool held;
	bool frozen;
};

struct pts_events *pts_events_create(const struct pts_target *target, struct file *adopted,
				     bool on_exec);
void pts_events_enable(struct pts_events *events);
void pts_events_put(struct pts_events *events);
void pts_events_pause(struct pts_events *events);
void pts_events_resume(struct pts_events *events);
void pts_events_hold_trace(struct pts_events *events);
void pts_events_release_trace(struct pts_events *events);
bool pts_events_set_stopped(struct pts_events *events, bool stop);
void pts_events_shut_down(void);
bool pts_events_are_shut_down(void);
void pts_events_erase_trace(struct pts_events *events);
bool pts_events_ended(const struct pts_events *events);
void pts_events_describe(const struct pts_target *target, const struct pts_events *events,
			 struct pid_namespace *ns, struct ptsnap_stream *stream);

#endif
