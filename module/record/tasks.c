// SPDX-License-Identifier: GPL-2.0
/*
 * Following tasks through fork, exec and exit.  perf's own inheritance cannot serve:
 * it refuses a buffer to a per-task event that is inherited.
 *
 * The probes cannot sleep, so they leave whatever must sleep to task work, which the
 * recorded task runs before it next enters user mode.
 *
 * Relies on the tracepoints firing in the task that forks, execs or exits, and
 * on sched_process_fork firing before the child is woken.
 */
#include <linux/binfmts.h>
#include <linux/lockdep.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <trace/events/sched.h>

#include "compat/tracepoint.h"
#include "record/budget.h"
#include "record/registry.h"
#include "record/tasks.h"

/* The bytes of trace between two PSB packets, for an event with @config. */
#define PSB_PERIOD(config) \
	((u64)SZ_2K << (((config)&RTIT_CTL_PSB_FREQ) >> RTIT_CTL_PSB_FREQ_OFFSET))

static u64 trace_head(const struct pts_events *events)
{
	return READ_ONCE(events->ring[PTSNAP_BUFFER_PT].control->aux_head);
}

/*
 * Has the task written a whole PSB period since request_psb() last ran?
 *
 * A ring can be decoded only from a PSB packet.  The processor sends one every so many
 * bytes, but it counts them for the CPU and not for the task, and the driver zeroes
 * the count at each new event's first start.  A task that starts threads in a loop can
 * thus fill its whole ring and never get one.
 */
static bool psb_is_due(const struct pts_events *events)
{
	size_t size = events->ring[PTSNAP_BUFFER_PT].size;

	return ((trace_head(events) - events->psb_head) & (size - 1)) >=
	       min_t(u64, PSB_PERIOD(events->session->attr.config), size / 2);
}

/*
 * Force a PSB into the current task's trace.  May sleep.
 *
 * Tracing that starts with a byte count of zero starts with a PSB (SDM volume 3,
 * "IA32_RTIT_STATUS MSR").  While the task's own event is paused, no other can be
 * using this CPU's unit.  If the task migrates meanwhile, it only misses one PSB.
 *
 * Relies on the driver leaving the count alone when it restarts the event.
 */
static void request_psb(struct pts_recorder *recorder)
{
	struct pts_events *events = pts_recorder_get_events(recorder);
	u64 status;

	if (!events)
		return;
	pts_events_pause(events);
	events->psb_head = trace_head(events);
	preempt_disable();
	if (!rdmsrq_safe(MSR_IA32_RTIT_STATUS, &status))
		wrmsrq_safe(MSR_IA32_RTIT_STATUS, status & ~RTIT_STATUS_BYTECNT);
	preempt_enable();
	pts_events_resume(events);
	pts_events_put(events);
}

/* Give the current task new events, in place of any that it has.  May sleep. */
static void restart_recorder(struct pts_recorder *recorder)
{
	pts_recorder_drop_events(recorder);
	pts_recorder_start(recorder);
}

/* Task work, in the recorded task, on its way to user mode or as it exits.  May sleep. */
static void run_deferred(struct callback_head *work)
{
	struct pts_recorder *recorder = container_of(work, struct pts_recorder, work);

	might_sleep();
	lockdep_assert(recorder->target.task == current);

	if (!(current->flags & PF_EXITING) && !fatal_signal_pending(current))
		recorder->deferred(recorder);
	recorder->deferred = NULL;
	pts_recorder_put(recorder);
	/* pts_tasks_exit() keeps the module's code in place until this function has returned. */
	module_put(THIS_MODULE);
}

/*
 * Have the recorded task call @deferred, which may sleep, before its next user
 * instruction.  Returns false if it has such a call pending already, or if the task or
 * the module is on its way out.
 */
static bool queue_deferred(struct pts_recorder *recorder,
			   void (*deferred)(struct pts_recorder *recorder))
{
	if (recorder->deferred ||
	    !pts_recorder_add_task_work(recorder, &recorder->work, run_deferred))
		return false;
	recorder->deferred = deferred;
	return true;
}

/* If the task cannot be given new events, stop recording it: it must not keep its old ones. */
static void queue_start(struct pts_recorder *recorder)
{
	if (!queue_deferred(recorder, restart_recorder))
		pts_registry_remove(recorder);
}

/* Give @task, which @parent's task has just forked, a recorder in the same session. */
static void record_child(struct pts_recorder *parent, struct task_struct *task)
{
	struct pts_events *events = pts_recorder_get_events(parent);
	struct pts_recorder *child;

	if (events && psb_is_due(events))
		queue_deferred(parent, request_psb);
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
		queue_start(child);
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
	if (recorder->target.session->inherit && child->mm &&
	    !(child->flags & (PF_KTHREAD | PF_IO_WORKER)))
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
	if (ended || (bprm->interp_flags & BINPRM_FLAGS_ENFORCE_NONDUMP))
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
			queue_start(recorder);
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
	 * Our task works, here and in cpus.c, hold.c and save/coredump.c, end by dropping
	 * a reference to the module, and still have to return after that.  Relies on an
	 * RCU-tasks grace period outlasting those few instructions.
	 */
	synchronize_rcu_tasks();
}
