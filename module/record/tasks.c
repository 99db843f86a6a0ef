// SPDX-License-Identifier: GPL-2.0
/*
 * Following tasks through fork, exec and exit.  perf's own inheritance cannot serve:
 * it refuses a buffer to a per-task event that is inherited.
 *
 * Relies on the tracepoints firing in the task that forks, execs or exits, and
 * on sched_process_fork firing before the child is woken.
 */
#include <linux/binfmts.h>
#include <linux/lockdep.h>
#include <trace/events/sched.h>

#include "compat/tracepoint.h"
#include "record/budget.h"
#include "record/faults.h"
#include "record/jobs.h"
#include "record/psb.h"
#include "record/registry.h"
#include "record/tasks.h"

/* If the task cannot be given new events, stop recording it: it must not keep its old ones. */
static void request_events(struct pts_recorder *recorder, enum pts_job job)
{
	if (!pts_jobs_request(recorder, job))
		pts_registry_remove(recorder);
}

/* Give @task, which @parent's task has just forked, a recorder in the same session. */
static void record_child(struct pts_recorder *parent, struct task_struct *task)
{
	struct pts_events *events = pts_recorder_get_events(parent);
	struct pts_recorder *child;

	if (events && pts_psb_is_due(events))
		pts_jobs_request(parent, PTS_JOB_PSB);
	pts_events_put(events);

	child = pts_recorder_create(parent->target.session, task, -1, GFP_NOWAIT | __GFP_NOWARN);
	if (!child) {
		pts_budget_count_skip(-ENOMEM);
		return;
	}
	child->before_exec = parent->before_exec;
	/* The child runs its parent's program, even if it was born into new namespaces. */
	child->identity = parent->identity;
	if (!pts_registry_add(child, parent))
		request_events(child, PTS_JOB_START);
	pts_recorder_put(child);
}

/*
 * Runs in the parent, and cannot sleep.  The child has not run yet, so it is traced
 * from its first instruction.
 */
static void probe_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	struct pts_recorder *recorder = pts_registry_get_task(parent);

	lockdep_assert(parent == current);

	if (!recorder)
		return;
	if (recorder->target.session->inherit && child->mm && !(child->flags & PF_NO_USER_MODE))
		record_child(recorder, child);
	pts_recorder_put(recorder);
}

/*
 * perf ends a task's events when it gains privilege.  A task that got no buffer
 * has no event to show that, so the exec itself is examined too.
 */
static bool exec_ends_recording(struct pts_recorder *recorder, const struct linux_binprm *bprm)
{
	struct pts_events *events = pts_recorder_get_events(recorder);
	bool ended = events && pts_events_ended(events);

	pts_events_put(events);
	if (ended || recorder->target.session->is_share ||
	    (bprm->interp_flags & BINPRM_FLAGS_ENFORCE_NONDUMP))
		return true;
	return bprm->secureexec && !recorder->target.session->privileged;
}

#ifdef HAVE_EXEC_STATE
/* Runs in the task, just before its old program goes, and cannot sleep. */
static void probe_prepare_exec(void *data, struct task_struct *task, struct linux_binprm *bprm)
{
	struct pts_recorder *recorder = pts_registry_get_task(task);

	if (recorder)
		pts_dumpable_note(&recorder->dumpable);
	pts_recorder_put(recorder);
}
#endif

/* Runs in the task, once the new program is loaded, and cannot sleep. */
static void probe_exec(void *data, struct task_struct *task, pid_t old_pid,
		       struct linux_binprm *bprm)
{
	struct pts_recorder *recorder = pts_registry_get_task(task);
	struct pts_identity identity;
	bool had_trace, was_dumpable;

	lockdep_assert(task == current);

	if (!recorder)
		return;
	had_trace = !recorder->before_exec;
	recorder->before_exec = false;
	pts_faults_forget(recorder);
	pts_process_exec(recorder->target.process);
	identity = pts_identity_of(task);
	was_dumpable = pts_dumpable_before_exec(&recorder->dumpable);
	if (exec_ends_recording(recorder, bprm)) {
		pts_registry_remove(recorder);
	} else if (!was_dumpable || !pts_identity_equal(&recorder->identity, &identity)) {
		/*
		 * The old program was login, ssh-agent or a container's runtime.  Its flow and
		 * its paths are not for whoever gets the new program's core.
		 */
		recorder->identity = identity;
		if (had_trace)
			request_events(recorder, PTS_JOB_RESTART);
	}
	pts_recorder_put(recorder);
}

/* Runs in the task that is exiting, and cannot sleep. */
static void probe_exit(void *data, struct task_struct *task EXIT_GROUP_DEAD)
{
	struct pts_recorder *recorder = pts_registry_get_task(task);

	lockdep_assert(task == current);

	if (!recorder)
		return;
	pts_process_keep_exited(recorder);
	pts_registry_remove(recorder);
	pts_recorder_put(recorder);
}

/* The exit probe is attached first, so that no recorder can outlive its task unnoticed. */
static struct pts_tracepoint tracepoints[] = {
	{ "sched_process_exit", probe_exit },
#ifdef HAVE_EXEC_STATE
	{ "sched_prepare_exec", probe_prepare_exec },
#endif
	{ "sched_process_exec", probe_exec },
	{ "sched_process_fork", probe_fork },
};

int pts_tasks_init(void)
{
	check_trace_callback_type_sched_process_exit(probe_exit);
	check_trace_callback_type_sched_process_exec(probe_exec);
	check_trace_callback_type_sched_process_fork(probe_fork);
	return pts_tracepoint_attach_all(tracepoints, ARRAY_SIZE(tracepoints), NULL);
}

void pts_tasks_exit(void)
{
	pts_tracepoint_detach_all(tracepoints, ARRAY_SIZE(tracepoints));
	/*
	 * Our task works, in jobs.c, cpus.c, faults.c, hold.c and save/coredump.c, end by
	 * dropping a reference to the module, and still have to return after that.  Relies on
	 * an RCU-tasks grace period outlasting those few instructions.
	 */
	synchronize_rcu_tasks();
}
