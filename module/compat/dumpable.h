/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Learning, once a task has run a new program, whether its old one was dumpable.
 *
 * The newest kernels keep that flag in the task's exec_state, which must be read at the
 * tracepoint sched_prepare_exec.  Older ones may lack that tracepoint, but keep the flag
 * in the mm, so a reference to the old mm serves.
 *
 * Relies on reading exec_state directly, since its accessors are not exported.
 */
#ifndef PTSNAP_COMPAT_DUMPABLE_H
#define PTSNAP_COMPAT_DUMPABLE_H

#include <linux/sched/coredump.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>

#ifdef HAVE_EXEC_STATE
#include <linux/sched/exec_state.h>

struct pts_dumpable {
	bool before_exec;
};

static inline void pts_dumpable_watch(struct pts_dumpable *dumpable, struct task_struct *task)
{
}

static inline void pts_dumpable_forget(struct pts_dumpable *dumpable)
{
}

/* For the current task to call from sched_prepare_exec. */
static inline void pts_dumpable_note(struct pts_dumpable *dumpable)
{
	guard(rcu)();
	dumpable->before_exec = READ_ONCE(rcu_dereference(current->exec_state)->dumpable) ==
				TASK_DUMPABLE_OWNER;
}

/* For the current task to call once after each exec. */
static inline bool pts_dumpable_before_exec(struct pts_dumpable *dumpable)
{
	return dumpable->before_exec;
}
#else
struct pts_dumpable {
	struct mm_struct *mm;
};

static inline void pts_dumpable_watch(struct pts_dumpable *dumpable, struct task_struct *task)
{
	task_lock(task);
	dumpable->mm = task->mm;
	if (dumpable->mm)
		mmgrab(dumpable->mm);
	task_unlock(task);
}

static inline void pts_dumpable_forget(struct pts_dumpable *dumpable)
{
	if (dumpable->mm)
		mmdrop(dumpable->mm);
}

static inline bool pts_dumpable_before_exec(struct pts_dumpable *dumpable)
{
	bool was = dumpable->mm && get_dumpable(dumpable->mm) == SUID_DUMP_USER;

	pts_dumpable_forget(dumpable);
	pts_dumpable_watch(dumpable, current);
	return was;
}
#endif

#endif
