/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_RECORD_RECORDER_H
#define PTSNAP_RECORD_RECORDER_H

#include <linux/rbtree.h>

#include "record/events.h"

/**
 * struct pts_recorder - a thread or CPU that somebody wants recorded
 * @target: which; holds references
 * @kref: the registry, and whoever looked it up
 * @by_id: in the registry
 * @by_task: in the registry's hash, if it is for a thread
 * @lock: guards @events, @skip and @error; innermost, and never in an IRQ
 * @events: NULL before it starts, and if it got no buffers.  It then has no
 *	file, but stays registered so that its children may try again.
 * @skip: why it got none
 * @error: the same, as a positive errno
 * @before_exec: recording starts at the task's next exec
 * @euid: of the task when its trace began
 * @deferred: for the task to run before it next enters user mode, or NULL
 * @work: which runs it
 * @path_file: stands for its perffs file in a core's NT_FILE
 * @release: frees it, in a context that may sleep
 * @rcu: and only once the hash's readers are done
 */
struct pts_recorder {
	struct pts_target target;
	struct kref kref;
	struct rb_node by_id;
	struct hlist_node by_task;
	spinlock_t lock; /* see above */
	struct pts_events *events;
	enum ptsnap_skip skip;
	int error;
	bool before_exec;
	kuid_t euid;
	void (*deferred)(struct pts_recorder *recorder);
	struct callback_head work;
	struct file *path_file;
	struct pts_release release;
	struct rcu_head rcu;
};

/* "intel_pt:task-4194304:", up to 16 digits, ".event" and a NUL */
#define PTS_NAME_SIZE 48

struct pts_recorder *pts_recorder_create(struct pts_session *session, struct task_struct *task,
					 int cpu, gfp_t gfp);
void pts_recorder_put(struct pts_recorder *recorder);
void pts_recorder_attach(struct pts_recorder *recorder, struct pts_events *events);
int pts_recorder_start(struct pts_recorder *recorder);
void pts_recorder_drop_events(struct pts_recorder *recorder);
struct pts_events *pts_recorder_get_events(struct pts_recorder *recorder);
int pts_recorder_name(const struct pts_recorder *recorder, char *name);

static inline bool pts_recorder_has_file(const struct pts_recorder *recorder)
{
	return READ_ONCE(recorder->events);
}

#endif
