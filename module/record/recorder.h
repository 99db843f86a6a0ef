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
#include "record/faults.h"
#include "record/hold.h"
#include "record/identity.h"
#include "record/kept.h"
#include "record/process.h"

/* How many earlier traces a recorder keeps.  A further one replaces the last. */
#define PTS_MAX_KEPT 4

/**
 * struct pts_exit - what is needed of a thread after its exit
 * @release: has the reaper keep the end of its trace; its function is set at the exit
 * @node: in its process's list of exited threads
 * @tid: the thread's number; holds a reference
 * @pid: its process's number; holds a reference
 * @execs: its process's count of programs at the time
 */
struct pts_exit {
	struct pts_release release;
	struct list_head node;
	struct pid *tid, *pid;
	unsigned int execs;
};

/**
 * struct pts_recorder - a thread or CPU that somebody wants recorded
 * @target: the thread or CPU; holds references to the task and the session
 * @kref: held by the registry, and by whoever has looked the recorder up
 * @by_id: node in the registry's tree; empty when not registered
 * @by_task: node in the registry's hash table, for a thread
 * @start_lock: held to give a registered thread events, or to take them away.  It is
 *	outside all that creating events takes.  Nobody holds two at once.
 * @lock: protects changes to @events, @skip, @error, @kept and @faults, and taking
 *	references to what they point to.  Process context only; only the reaper's
 *	queue nests inside it.
 * @events: NULL before recording starts, and if the target got no buffers.  The
 *	recorder then has no file, but stays registered so that the task's
 *	children may try again.
 * @skip: why the target got no buffers
 * @error: the positive errno behind @skip
 * @before_exec: recording starts at the task's next exec
 * @identity: who the task was when its program started, or when recording did
 * @dumpable: tells, after an exec, whether the old program was dumpable
 * @kept: earlier traces, oldest first and then NULLs; holds references
 * @faults: the traces that led to signal handlers
 * @jobs: a bit for each &enum pts_job that is pending; not 0 while @work is queued
 * @work: the task work that does those
 * @large: in its process's list of recorders that may be shrunk, or empty
 * @waiting: in the list of recorders that wait for memory, or empty
 * @exit: the thread after its exit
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
	struct mutex start_lock; /* held to replace events */
	spinlock_t lock; /* protects events, skip, error, kept and faults */
	struct pts_events *events;
	enum ptsnap_skip skip;
	int error;
	bool before_exec;
	struct pts_identity identity;
	struct pts_dumpable dumpable;
	struct pts_kept *kept[PTS_MAX_KEPT];
	struct pts_faults faults;
	atomic_t jobs;
	struct callback_head work;
	struct list_head large;
	struct list_head waiting;
	struct pts_exit exit;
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
void pts_recorder_skip(struct pts_recorder *recorder, int err);
void pts_recorder_drop_events(struct pts_recorder *recorder);
bool pts_recorder_retire(struct pts_recorder *recorder, enum ptsnap_kept_reason reason,
			 size_t size);
void pts_recorder_keep(struct pts_recorder *recorder, struct pts_kept *kept);
void pts_recorder_drop_kept(struct pts_recorder *recorder);
unsigned int pts_recorder_get_kept(struct pts_recorder *recorder, struct pts_kept **kept);
struct pts_events *pts_recorder_get_events(struct pts_recorder *recorder);
bool pts_recorder_add_task_work(struct pts_recorder *recorder, struct callback_head *work,
				task_work_func_t func);
void pts_recorder_cancel_task_work(struct pts_recorder *recorder, struct callback_head *work);
int pts_recorder_name(const struct pts_recorder *recorder, char *name);

/* Only a recorder that has events appears in perffs. */
static inline bool pts_recorder_has_file(const struct pts_recorder *recorder)
{
	return READ_ONCE(recorder->events);
}

#endif
