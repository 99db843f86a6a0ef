// SPDX-License-Identifier: GPL-2.0
/* Creating a recorder, giving it events or taking them away, and freeing it. */
#include <linux/file.h>
#include <linux/lockdep.h>
#include <linux/module.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "record/budget.h"
#include "record/reaper.h"
#include "record/recorder.h"

static atomic64_t last_id;

static void free_recorder(struct pts_release *release)
{
	struct pts_recorder *recorder = container_of(release, struct pts_recorder, release);

	if (recorder->path_file)
		__fput_sync(recorder->path_file);
	pts_dumpable_forget(&recorder->dumpable);
	if (recorder->target.task)
		put_task_struct(recorder->target.task);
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

	if (!recorder)
		return NULL;
	kref_get(&session->kref);
	recorder->target = (struct pts_target){
		.session = session,
		.task = task ? get_task_struct(task) : NULL,
		.cpu = cpu,
		.id = atomic64_inc_return(&last_id),
	};
	kref_init(&recorder->kref);
	RB_CLEAR_NODE(&recorder->by_id);
	spin_lock_init(&recorder->lock);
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

/* Replace the recorder's events.  @err, unless 0, is why it gets none. */
static void set_events(struct pts_recorder *recorder, struct pts_events *events, int err)
{
	struct pts_events *old;

	lockdep_assert(in_task());

	spin_lock(&recorder->lock);
	old = recorder->events;
	WRITE_ONCE(recorder->events, events);
	WRITE_ONCE(recorder->skip, err ? pts_budget_count_skip(err) : PTSNAP_SKIP_NONE);
	WRITE_ONCE(recorder->error, -err);
	spin_unlock(&recorder->lock);
	pts_events_put(old);
}

/* Give @recorder the caller's reference to @events, which are not yet enabled. */
void pts_recorder_attach(struct pts_recorder *recorder, struct pts_events *events)
{
	set_events(recorder, events, 0);
}

/*
 * Create and attach the recorder's events, and enable them unless they are to wait for an
 * exec.  On failure, keep the reason for its STREAM note and return a negative errno.  May
 * sleep.
 *
 * The caller has an mm, and is the only one to start this recorder or to drop its
 * events: the recorded task itself, the hotplug worker for a CPU, or the creator of a
 * recorder that is not yet registered.
 */
int pts_recorder_start(struct pts_recorder *recorder)
{
	struct pts_events *events;

	lockdep_assert(!recorder->target.task || recorder->target.task == current);

	events = pts_events_create(&recorder->target, NULL, recorder->before_exec);
	if (IS_ERR(events)) {
		set_events(recorder, NULL, PTR_ERR(events));
		return PTR_ERR(events);
	}
	pts_recorder_attach(recorder, events);
	if (!recorder->before_exec)
		pts_events_enable(events);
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
	set_events(recorder, NULL, 0);
	/* That work may have a reference to the events. */
	flush_work(&recorder->hold.stop);
	pts_reaper_wait();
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
