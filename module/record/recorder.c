// SPDX-License-Identifier: GPL-2.0
/* Creating a recorder, giving it events or taking them away, and freeing it. */
#include <linux/file.h>
#include <linux/lockdep.h>
#include <linux/module.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "record/budget.h"
#include "record/machine/cuts.h"
#include "record/reaper.h"
#include "record/recorder.h"

static void free_recorder(struct pts_release *release)
{
	struct pts_recorder *recorder = container_of(release, struct pts_recorder, release);

	if (recorder->path_file)
		__fput_sync(recorder->path_file);
	pts_dumpable_forget(&recorder->dumpable);
	pts_recorder_drop_kept(recorder);
	pts_faults_forget(recorder);
	put_pid(recorder->exit.tid);
	put_pid(recorder->exit.pid);
	if (recorder->target.task) {
		pts_process_put(recorder->target.process);
		put_task_struct(recorder->target.task);
	}
	pts_session_put(recorder->target.session);
	kfree_rcu(recorder, rcu);
}

/*
 * Make a recorder, with no events and not yet registered, for @task or else for @cpu.
 * Sleeps only if @gfp allows it.  Returns a reference to drop with pts_recorder_put(),
 * or NULL if out of memory.
 */
struct pts_recorder *pts_recorder_create(struct pts_session *session, struct task_struct *task,
					 int cpu, gfp_t gfp)
{
	struct pts_recorder *recorder = kzalloc(sizeof(*recorder), gfp);
	struct pts_process *process = recorder && task ? pts_process_get(task, gfp) : NULL;

	if (!recorder || (task && !process)) {
		kfree(recorder);
		return NULL;
	}
	kref_get(&session->kref);
	recorder->target = (struct pts_target){
		.session = session,
		.task = task ? get_task_struct(task) : NULL,
		.process = process,
		.cpu = cpu,
		.id = pts_session_new_id(),
	};
	kref_init(&recorder->kref);
	RB_CLEAR_NODE(&recorder->by_id);
	mutex_init(&recorder->start_lock);
	spin_lock_init(&recorder->lock);
	INIT_LIST_HEAD(&recorder->large);
	INIT_LIST_HEAD(&recorder->waiting);
	pts_hold_prepare(&recorder->hold);
	if (task)
		pts_dumpable_watch(&recorder->dumpable, task);
	recorder->release.free = free_recorder;
	return recorder;
}

static void queue_release(struct kref *kref)
{
	struct pts_recorder *recorder = container_of(kref, struct pts_recorder, kref);

	pts_events_put(recorder->events);
	pts_reaper_queue(&recorder->release);
}

/* Drop a reference to @recorder, which may be NULL.  Any context but NMI. */
void pts_recorder_put(struct pts_recorder *recorder)
{
	lockdep_assert(!in_nmi());

	if (recorder)
		kref_put(&recorder->kref, queue_release);
}

/* Replace the recorder's events, and return its reference to the old ones. */
static struct pts_events *swap_events(struct pts_recorder *recorder, struct pts_events *events)
{
	struct pts_events *old;

	lockdep_assert(in_task());

	spin_lock(&recorder->lock);
	old = recorder->events;
	WRITE_ONCE(recorder->events, events);
	WRITE_ONCE(recorder->skip, PTSNAP_SKIP_NONE);
	WRITE_ONCE(recorder->error, 0);
	spin_unlock(&recorder->lock);
	return old;
}

/* Note that the negative errno @err leaves @recorder with no events.  It is counted once. */
void pts_recorder_skip(struct pts_recorder *recorder, int err)
{
	spin_lock(&recorder->lock);
	WRITE_ONCE(recorder->skip,
		   recorder->skip ? pts_budget_skip_reason(err) : pts_budget_count_skip(err));
	WRITE_ONCE(recorder->error, -err);
	spin_unlock(&recorder->lock);
}

/* Give @recorder the caller's reference to @events, which are not yet enabled. */
void pts_recorder_attach(struct pts_recorder *recorder, struct pts_events *events)
{
	pts_events_put(swap_events(recorder, events));
}

/*
 * Create and attach the recorder's events, and enable them unless they are to wait for an
 * exec.  Returns 0 or a negative errno.  May sleep.
 *
 * The caller has an mm, and is the recorded task itself with start_lock held, the hotplug
 * worker for a CPU, or the creator of a recorder that is not yet registered.
 */
int pts_recorder_start(struct pts_recorder *recorder)
{
	struct pts_events *events;

	lockdep_assert(!recorder->target.task || recorder->target.task == current);

	events = pts_events_create(&recorder->target, NULL, recorder->before_exec);
	if (IS_ERR(events))
		return PTR_ERR(events);
	pts_recorder_attach(recorder, events);
	if (!recorder->before_exec)
		pts_events_enable(events);
	if (recorder->target.session->is_machine)
		pts_cuts_begin(recorder->target.cpu);
	return 0;
}

/*
 * Discard the recorder's trace, and wait for the reaper, since the PT driver allows a
 * target no second event.  May sleep.
 */
void pts_recorder_drop_events(struct pts_recorder *recorder)
{
	might_sleep();
	lockdep_assert(!recorder->target.task || recorder->target.task == current);

	if (!pts_recorder_has_file(recorder))
		return;
	pts_events_put(swap_events(recorder, NULL));
	/* That work may have a reference to the events. */
	flush_work(&recorder->hold.stop);
	pts_reaper_wait();
}

/*
 * Take a thread's events away, but keep its records and the last @size bytes of its trace.
 * Returns whether the thread then has any kept trace.  May sleep.
 */
bool pts_recorder_retire(struct pts_recorder *recorder, enum ptsnap_kept_reason reason, size_t size)
{
	struct pts_events *events = recorder->events;
	const struct cred *cred;
	struct pts_kept *kept;
	struct pts_span trace;

	lockdep_assert_held(&recorder->start_lock);

	if (!events)
		return READ_ONCE(recorder->kept[0]);
	/* Nobody resumes this pause. */
	pts_events_pause(events);
	pts_history_drain(&recorder->target, events);
	trace = pts_span_of_trace(&events->ring[PTSNAP_BUFFER_PT]);
	kept = pts_kept_create(&recorder->target, reason);
	if (kept && !pts_kept_reserve(&kept->buffers[PTSNAP_BUFFER_PT], &recorder->target,
				      min(size, trace.size), &events->charge)) {
		pts_kept_replace(&kept->buffers[PTSNAP_BUFFER_PT], trace);
		cred = get_task_cred(recorder->target.task);
		pts_kept_set_cred(kept, cred);
		put_cred(cred);
		pts_recorder_keep(recorder, kept);
	}
	pts_kept_put(kept);

	swap_events(recorder, NULL);
	/* The probes in guests.c use a running thread's events with no reference. */
	if (reason != PTSNAP_KEPT_EXIT)
		synchronize_rcu_expedited();
	flush_work(&recorder->hold.stop);
	pts_events_put(events);
	return READ_ONCE(recorder->kept[0]);
}

/* Add @kept to the recorder's earlier traces, with a reference of its own. */
void pts_recorder_keep(struct pts_recorder *recorder, struct pts_kept *kept)
{
	int i = 0;

	kref_get(&kept->kref);
	spin_lock(&recorder->lock);
	while (i < PTS_MAX_KEPT - 1 && recorder->kept[i])
		i++;
	pts_kept_put(recorder->kept[i]);
	WRITE_ONCE(recorder->kept[i], kept);
	spin_unlock(&recorder->lock);
}

void pts_recorder_drop_kept(struct pts_recorder *recorder)
{
	int i;

	spin_lock(&recorder->lock);
	for (i = 0; i < PTS_MAX_KEPT; i++) {
		pts_kept_put(recorder->kept[i]);
		WRITE_ONCE(recorder->kept[i], NULL);
	}
	spin_unlock(&recorder->lock);
}

/* Fill @kept with references to at most PTS_MAX_KEPT earlier traces, and return how many. */
unsigned int pts_recorder_get_kept(struct pts_recorder *recorder, struct pts_kept **kept)
{
	unsigned int count;

	spin_lock(&recorder->lock);
	for (count = 0; count < PTS_MAX_KEPT && recorder->kept[count]; count++) {
		kept[count] = recorder->kept[count];
		kref_get(&kept[count]->kref);
	}
	spin_unlock(&recorder->lock);
	return count;
}

/* Returns a new reference to the recorder's events, or NULL if it has none.  Does not sleep. */
struct pts_events *pts_recorder_get_events(struct pts_recorder *recorder)
{
	struct pts_events *events;

	lockdep_assert(in_task());

	spin_lock(&recorder->lock);
	events = recorder->events;
	if (events)
		kref_get(&events->kref);
	spin_unlock(&recorder->lock);
	return events;
}

/*
 * Queue task work for the recorded task, as pts_task_work_add() does.  @func must drop a
 * reference to the recorder, and last of all one to the module.  Returns false if the task
 * or the module is on its way out.  Any context but NMI.
 */
bool pts_recorder_add_task_work(struct pts_recorder *recorder, struct callback_head *work,
				task_work_func_t func)
{
	if (!try_module_get(THIS_MODULE))
		return false;
	kref_get(&recorder->kref);
	if (!pts_task_work_add(recorder->target.task, work, func))
		return true;
	pts_recorder_put(recorder);
	module_put(THIS_MODULE);
	return false;
}

/* Undo pts_recorder_add_task_work(), unless the task is about to run @work. */
void pts_recorder_cancel_task_work(struct pts_recorder *recorder, struct callback_head *work)
{
	if (!pts_task_work_cancel(recorder->target.task, work))
		return;
	pts_recorder_put(recorder);
	module_put(THIS_MODULE);
}

/*
 * Write the name of the recorder's perffs file to the PTS_NAME_SIZE bytes at @name,
 * and return its length.  The name is not stored, because an exec can change a
 * thread's tid.
 */
int pts_recorder_name(const struct pts_recorder *recorder, char *name)
{
	const struct pts_target *target = &recorder->target;
	struct task_struct *task = target->task;

	return scnprintf(name, PTS_NAME_SIZE, "intel_pt:%s-%d:%09llx.event", task ? "task" : "cpu",
			 task ? task_pid_nr_ns(task, target->session->ns) : target->cpu,
			 target->id);
}
