// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the process of a recorder, and keeping the ends of its threads that have exited.
 * The thread that freed what the crash then used is often gone by then.
 */
#include <linux/hashtable.h>
#include <linux/lockdep.h>
#include <linux/sched/clock.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "record/recorder.h"

/* How much of an exited thread's trace is kept. */
#define EXITED_SIZE SZ_64K

/* Protects @processes and their reference counts.  Process context only; nothing nests inside. */
static DEFINE_SPINLOCK(processes_lock);
static DEFINE_HASHTABLE(processes, 10);

/* Returns a reference to the process of @signal.  If there is none, @fresh becomes it. */
static struct pts_process *find_or_add(const struct signal_struct *signal,
				       struct pts_process *fresh)
{
	struct pts_process *process;

	spin_lock(&processes_lock);
	hash_for_each_possible(processes, process, node, (unsigned long)signal)
		if (process->signal == signal)
			break;
	if (!process && fresh) {
		process = fresh;
		hash_add(processes, &process->node, (unsigned long)signal);
	}
	if (process)
		process->references++;
	spin_unlock(&processes_lock);
	return process;
}

/* Returns a reference to @task's process, or NULL if out of memory.  Sleeps if @gfp allows. */
struct pts_process *pts_process_get(const struct task_struct *task, gfp_t gfp)
{
	struct pts_process *fresh, *process = find_or_add(task->signal, NULL);

	if (process)
		return process;
	fresh = kzalloc(sizeof(*fresh), gfp);
	if (!fresh)
		return NULL;
	fresh->signal = task->signal;
	fresh->id = pts_session_new_id();
	spin_lock_init(&fresh->lock);
	mutex_init(&fresh->room_lock);
	INIT_LIST_HEAD(&fresh->large);
	INIT_LIST_HEAD(&fresh->exited);
	pts_history_init(&fresh->history, fresh->id);
	process = find_or_add(task->signal, fresh);
	if (process != fresh)
		kfree(fresh);
	return process;
}

/* Drop a reference to @process.  May sleep. */
void pts_process_put(struct pts_process *process)
{
	bool last;

	spin_lock(&processes_lock);
	last = !--process->references;
	if (last)
		hash_del(&process->node);
	spin_unlock(&processes_lock);
	if (!last)
		return;
	pts_history_clear(&process->history);
	kfree(process);
}

/* Drop the oldest of the exited threads until @count are left. */
static void drop_exited(struct pts_process *process, unsigned int count)
{
	struct pts_recorder *oldest;

	lockdep_assert_held(&process->lock);

	for (; process->nr_exited > count; process->nr_exited--) {
		oldest = list_last_entry(&process->exited, struct pts_recorder, exit.node);
		list_del(&oldest->exit.node);
		pts_recorder_put(oldest);
		process->dropped++;
	}
}

/* Count @recorder, which is about to be registered. */
void pts_process_join(struct pts_recorder *recorder)
{
	struct pts_process *process = recorder->target.process;

	spin_lock(&process->lock);
	process->nr_registered++;
	spin_unlock(&process->lock);
}

/* Undo pts_process_join().  The exited threads go with the last that is recorded. */
void pts_process_leave(struct pts_recorder *recorder)
{
	struct pts_process *process = recorder->target.process;

	spin_lock(&process->lock);
	list_del_init(&recorder->large);
	if (!--process->nr_registered)
		drop_exited(process, 0);
	spin_unlock(&process->lock);
}

/* Forget the threads of the program that an exec has just replaced.  Does not sleep. */
void pts_process_exec(struct pts_process *process)
{
	spin_lock(&process->lock);
	process->execs++;
	drop_exited(process, 0);
	process->dropped = 0;
	process->crowded_at = 0;
	spin_unlock(&process->lock);
}

/* Runs in the reaper, with a reference to the recorder of a thread that has exited. */
static void add_exited(struct pts_release *release)
{
	struct pts_recorder *recorder = container_of(release, struct pts_recorder, exit.release);
	struct pts_process *process = recorder->target.process;
	bool has_trace;

	pts_faults_forget(recorder);
	mutex_lock(&recorder->start_lock);
	has_trace = pts_recorder_retire(recorder, PTSNAP_KEPT_EXIT, EXITED_SIZE);
	mutex_unlock(&recorder->start_lock);

	spin_lock(&process->lock);
	if (process->nr_registered && process->execs == recorder->exit.execs) {
		if (has_trace) {
			kref_get(&recorder->kref);
			list_add(&recorder->exit.node, &process->exited);
			process->nr_exited++;
		} else {
			process->dropped++;
		}
		drop_exited(process, PTS_MAX_EXITED);
	}
	spin_unlock(&process->lock);
	pts_recorder_put(recorder);
}

/*
 * If @recorder's thread is exiting by itself, and not because its process is, have the reaper
 * keep the end of its trace, and return true.  The thread itself calls this, and so does a
 * thread that dumps core before it has got that far.  Does not sleep.
 */
bool pts_process_keep_exited(struct pts_recorder *recorder)
{
	struct pts_process *process = recorder->target.process;
	struct task_struct *task = recorder->target.task;

	if ((READ_ONCE(task->flags) & (PF_EXITING | PF_SIGNALED)) != PF_EXITING ||
	    !atomic_read(&task->signal->live) || !recorder->target.session->attr.exclude_kernel ||
	    recorder->target.session->is_share)
		return false;
	spin_lock(&process->lock);
	if (!recorder->exit.release.free) {
		/* The thread cannot lose its numbers until it has been through here. */
		recorder->exit.tid = get_task_pid(task, PIDTYPE_PID);
		recorder->exit.pid = get_task_pid(task, PIDTYPE_TGID);
		recorder->exit.execs = process->execs;
		recorder->exit.release.free = add_exited;
		kref_get(&recorder->kref);
		pts_reaper_queue(&recorder->exit.release);
	}
	spin_unlock(&process->lock);
	return true;
}

/*
 * Fill @recorders with references to at most PTS_MAX_EXITED exited threads, newest first, and
 * return how many.  May sleep.
 */
unsigned int pts_process_get_exited(struct pts_process *process, struct pts_recorder **recorders)
{
	struct pts_recorder *recorder;
	unsigned int count = 0;

	pts_reaper_wait();
	spin_lock(&process->lock);
	list_for_each_entry(recorder, &process->exited, exit.node) {
		kref_get(&recorder->kref);
		recorders[count++] = recorder;
	}
	spin_unlock(&process->lock);
	return count;
}
