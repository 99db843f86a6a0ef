/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A recorder is one recorded thread or CPU.  It lasts as long as the wish to record
 * that target does, while its events may be missing or be replaced.
 */
#ifndef PTSNAP_RECORD_RECORDER_H
#define PTSNAP_RECORD_RECORDER_H

#include <linux/rbtree.h>

#include "compat/dumpable.h"
#include "compat/task_work.h"
#include "record/events.h"
#include "record/hold.h"
#include "record/identity.h"

/**
 * struct pts_recorder - a thread or CPU that somebody wants recorded
 * @target: the thread or CPU; holds references to the task and the session
 * @kref: held by the registry, and by whoever has looked the recorder up
 * @by_id: node in the registry's tree; empty when not registered
 * @by_task: node in the registry's hash table, for a thread
 * @lock: protects changes to @events, @skip and @error, and taking a reference
 *	to @events.  Process context only; no other lock nests inside it.
 * @events: NULL before recording starts, and if the target got no buffers.  The
 *	recorder then has no file, but stays registered so that the task's
 *	children may try again.
 * @skip: why the target got no buffers
 * @error: the positive errno behind @skip
 * @before_exec: recording starts at the task's next exec
 * @identity: who the task was when its program started, or when recording did
 * @dumpable: tells, after an exec, whether the old program was dumpable
 * @deferred: what the task must run before it next enters user mode, or NULL.
 *	Only the task uses this, or its parent before the task first runs.
 * @work: the task work that calls @deferred
 * @hold: the state of the task's stay in the kernel
 * @path_file: represents the recorder's perffs file in a core's NT_FILE
 * @release: has the reaper free this
 * @rcu: delays the final kfree() until the hash table's readers are done
 */
struct pts_recorder {
	struct pts_target target;
	struct kref kref;
	struct rb_node by_id;
	struct hlist_node by_task;
	spinlock_t lock; /* protects events, skip and error */
	struct pts_events *events;
	enum ptsnap_skip skip;
	int error;
	bool before_exec;
	struct pts_identity identity;
	struct pts_dumpable dumpable;
	void (*deferred)(struct pts_recorder *recorder);
	struct callback_head work;
	struct pts_hold hold;
	struct file *path_file;
	struct pts_release release;
	struct rcu_head rcu;
};

/* Room for the longest file name: "intel_pt:task-4194304:", 16 digits, ".event" and a NUL. */
#define PTS_NAME_SIZE 48

struct pts_recorder *pts_recorder_create(struct pts_session *session, struct task_struct *task,
					 int cpu, gfp_t gfp);
void pts_recorder_put(struct pts_recorder *recorder);
void pts_recorder_attach(struct pts_recorder *recorder, struct pts_events *events);
int pts_recorder_start(struct pts_recorder *recorder);
void pts_recorder_drop_events(struct pts_recorder *recorder);
struct pts_events *pts_recorder_get_events(struct pts_recorder *recorder);
bool pts_recorder_add_task_work(struct pts_recorder *recorder, struct callback_head *work,
				task_work_func_t func);
int pts_recorder_name(const struct pts_recorder *recorder, char *name);

/* Only a recorder that has events appears in perffs. */
static inline bool pts_recorder_has_file(const struct pts_recorder *recorder)
{
	return READ_ONCE(recorder->events);
}

#endif
