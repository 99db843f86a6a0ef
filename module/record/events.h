/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_RECORD_EVENTS_H
#define PTSNAP_RECORD_EVENTS_H

#include <linux/mutex.h>

#include "record/reaper.h"
#include "record/session.h"

#define PTS_NR_BUFFERS (PTSNAP_BUFFER_PATCHES + 1)
#define PTS_SAMPLE_TYPE (PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

/**
 * struct pts_target - what is recorded
 * @session: on whose behalf
 * @task: the thread, or NULL
 * @cpu: the CPU, or -1
 * @id: numbers its stream and its file
 */
struct pts_target {
	struct pts_session *session;
	struct task_struct *task;
	int cpu;
	u64 id;
};

/**
 * struct pts_events - a target's perf events and their buffers
 * @kref: its recorder, and snapshots in progress
 * @release: frees it, in a context that may sleep
 * @session: holds a reference
 * @adopted: the user's descriptor for the PT event, or NULL if we made it
 * @event: by &enum ptsnap_buffer; NULL for a kind that it does not need
 * @ring: their buffers
 * @start_time: when it was made
 * @charged: bytes taken from the ledger
 * @mappings: notes of the mappings at @start_time; published
 * @vmcore_notes: notes that only a vmcore may see; published
 * @published: those lists are in the directory
 * @psb_head: the PT head when a PSB was last asked for
 * @lock: guards @pauses and @paused; taken outside perf's locks
 * @pauses: how many readers need the buffers to stand still
 * @paused: a bit for each event that they stopped
 * @frozen: one of the pauses is for a crash that the kernel survived
 */
struct pts_events {
	struct kref kref;
	struct pts_release release;
	struct pts_session *session;
	struct file *adopted;
	struct perf_event *event[PTS_NR_BUFFERS];
	struct pts_ring ring[PTS_NR_BUFFERS];
	u64 start_time;
	size_t charged;
	struct list_head mappings;
	struct list_head vmcore_notes;
	bool published;
	u64 psb_head;
	struct mutex lock; /* see above */
	unsigned int pauses;
	unsigned long paused;
	bool frozen;
};

struct pts_events *pts_events_create(const struct pts_target *target, struct file *adopted,
				     bool on_exec);
void pts_events_enable(struct pts_events *events);
void pts_events_put(struct pts_events *events);
void pts_events_pause(struct pts_events *events);
void pts_events_resume(struct pts_events *events);
void pts_events_set_frozen(struct pts_events *events, bool frozen);
bool pts_events_any_frozen(void);
void pts_events_erase_trace(struct pts_events *events);
bool pts_events_ended(const struct pts_events *events);
void pts_events_describe(const struct pts_target *target, const struct pts_events *events,
			 struct pid_namespace *ns, struct ptsnap_stream *stream);

#endif
