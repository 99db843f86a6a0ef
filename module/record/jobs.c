// SPDX-License-Identifier: GPL-2.0
/*
 * Our hooks cannot sleep, so they leave whatever must sleep to one piece of task work, which
 * the recorded thread runs before its next user instruction.
 */
#include <linux/lockdep.h>
#include <linux/module.h>
#include <linux/sched/signal.h>

#include "record/faults.h"
#include "record/jobs.h"
#include "record/psb.h"
#include "record/registry.h"
#include "record/share.h"

static void restart(struct pts_recorder *recorder)
{
	/* After an exec there is no sibling to take our events, so start_lock is not needed. */
	pts_recorder_drop_events(recorder);
	pts_recorder_drop_kept(recorder);
	/* The old program's other threads may still have records to add. */
	pts_reaper_wait();
	pts_history_clear(&recorder->target.process->history);
	pts_share_start(recorder);
}

static void drain(struct pts_recorder *recorder)
{
	struct pts_events *events = pts_recorder_get_events(recorder);

	if (events)
		pts_history_drain(&recorder->target, events);
	pts_events_put(events);
}

static void (*const job_functions[PTS_NR_JOBS])(struct pts_recorder *recorder) = {
	[PTS_JOB_RESTART] = restart,
	[PTS_JOB_START] = pts_share_start,
	[PTS_JOB_KEEP_FAULT] = pts_faults_keep,
	[PTS_JOB_DRAIN] = drain,
	[PTS_JOB_PSB] = pts_psb_force,
};

/* Task work, in the recorded thread, on its way to user mode or as it exits.  May sleep. */
static void run_jobs(struct callback_head *work)
{
	struct pts_recorder *recorder = container_of(work, struct pts_recorder, work);
	unsigned long jobs = atomic_xchg(&recorder->jobs, 0);

	might_sleep();
	lockdep_assert(recorder->target.task == current);

	if (!(current->flags & PF_EXITING) && !fatal_signal_pending(current))
		for (; jobs && pts_registry_has(recorder); jobs &= jobs - 1)
			job_functions[__ffs(jobs)](recorder);
	pts_recorder_put(recorder);
	/* pts_tasks_exit() keeps the module's code in place until this function has returned. */
	module_put(THIS_MODULE);
}

/*
 * Withdraw the task work of a recorder that has left the registry.  Its thread may sleep for
 * ever, and would keep the module.  The caller holds a reference.  Any context but NMI.
 */
void pts_jobs_cancel(struct pts_recorder *recorder)
{
	/* Either we see the work, or pts_jobs_request() sees that the recorder has left. */
	smp_mb();
	if (atomic_read(&recorder->jobs))
		pts_recorder_cancel_task_work(recorder, &recorder->work);
}

/*
 * Have the recorded thread do @job.  Returns false if the thread or the module is on its way
 * out.  The caller holds a reference.  Any context but NMI.
 */
bool pts_jobs_request(struct pts_recorder *recorder, enum pts_job job)
{
	if (atomic_fetch_or(BIT(job), &recorder->jobs))
		return true;
	if (!pts_recorder_add_task_work(recorder, &recorder->work, run_jobs)) {
		atomic_set(&recorder->jobs, 0);
		return false;
	}
	/* Adding the work was a full barrier, which pairs with the one in pts_jobs_cancel(). */
	if (!pts_registry_has(recorder))
		pts_jobs_cancel(recorder);
	return true;
}
