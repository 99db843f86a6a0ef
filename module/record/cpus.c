// SPDX-License-Identifier: GPL-2.0
/*
 * Recording CPUs: the "cpus=" parameter, and hotplug for any CPU's recorder.
 *
 * A per-CPU event stays dead once its CPU has been offline, so a CPU that comes back
 * needs new events.  A hotplug callback cannot create them, because it runs under the
 * hotplug lock, which creating an event takes too.  A worker does it.
 */
#include <linux/cpu.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/security.h>

#include "compat/perf.h"
#include "compat/task_work.h"
#include "notes/machine.h"
#include "record/budget.h"
#include "record/cpus.h"
#include "record/registry.h"

static char *cpus;
module_param(cpus, charp, 0444);
MODULE_PARM_DESC(cpus, "Record the kernel on these CPUs: \"all\", or a list such as 0-3,8");

/* The CPUs that have come online, and that restart_cpus() has yet to handle. */
static struct cpumask pending_cpus;
static int prepare_state, online_state;

/*
 * Give new events to the recorders of the pending CPUs.  Runs in a worker, and may
 * sleep.
 */
static void restart_cpus(struct work_struct *work)
{
	struct pts_recorder *recorder;
	struct mm_struct *mm;
	int cpu, err;

	/*
	 * Mapping a ring needs an mm.  Relies on being able to borrow init's, which
	 * outlives all others.
	 */
	mm = get_task_mm(init_pid_ns.child_reaper);
	if (!mm)
		return;
	kthread_use_mm(mm);
	for_each_possible_cpu(cpu) {
		if (!cpumask_test_and_clear_cpu(cpu, &pending_cpus))
			continue;
		pts_for_each_recorder(recorder, 0) {
			if (recorder->target.cpu != cpu)
				continue;
			pts_recorder_drop_events(recorder);
			err = pts_recorder_start(recorder);
			if (err)
				pts_recorder_skip(recorder, err);
		}
	}
	kthread_unuse_mm(mm);
	mmput(mm);
}

static DECLARE_WORK(restart_work, restart_cpus);

/* Hotplug callback.  Runs on @cpu under the hotplug lock, and may sleep. */
static int cpu_is_online(unsigned int cpu)
{
	cpumask_set_cpu(cpu, &pending_cpus);
	schedule_work(&restart_work);
	return 0;
}

/* There is one such work, so one task at a time can wait; @wait_queued says that it is taken. */
static struct callback_head wait_work;
static atomic_t wait_queued;

/* Task work, in the task that brought a CPU online.  May sleep. */
static void wait_for_restart(struct callback_head *work)
{
	atomic_set_release(&wait_queued, 0);
	flush_work(&restart_work);
	/* pts_tasks_exit() keeps the module's code in place until this function has returned. */
	module_put(THIS_MODULE);
}

/*
 * Hotplug callback.  Runs under the hotplug lock in the task that brings @cpu online,
 * and may sleep.  It makes that task wait for the new events on its way back to user
 * mode, so that whatever the task does next on that CPU is recorded.
 */
static int cpu_prepare(unsigned int cpu)
{
	if ((current->flags & PF_KTHREAD) || !pts_budget_used() || !try_module_get(THIS_MODULE))
		return 0;
	if (!atomic_xchg(&wait_queued, 1)) {
		if (!pts_task_work_add(current, &wait_work, wait_for_restart))
			return 0;
		atomic_set(&wait_queued, 0);
	}
	module_put(THIS_MODULE);
	return 0;
}

static struct pts_session *create_session(void)
{
	struct perf_event_attr attr;
	struct pts_session *session;
	pts_mmap_fn perf_mmap;
	int err;

	err = pts_machine_default_attr(&attr);
	if (err) {
		pr_err("cpus=: sysfs shows no intel_pt driver (error %d); is /sys mounted?\n", err);
		return ERR_PTR(err);
	}
	/* The kernel's own users of kprobes check for lockdown; register_kprobe() does not. */
	err = security_locked_down(LOCKDOWN_KPROBES);
	if (err) {
		pr_err("cpus=: lockdown forbids tracing the kernel; load without it to record processes\n");
		return ERR_PTR(err);
	}
	err = pts_perf_find_mmap(&perf_mmap);
	if (err) {
		pr_err("cpus=: needs kprobes (error %d); load without it and run 'ptsnap record -a'\n",
		       err);
		return ERR_PTR(err);
	}
	session = pts_session_create(&attr, NULL, perf_mmap, 0);
	if (session == ERR_PTR(-EINVAL))
		pr_err("cpu_pages must be a power of two, at most %u\n", PTSNAP_MAX_PAGES);
	return session;
}

/* Register a recorder for @cpu.  If the CPU is offline, it gets events when it comes online. */
static int record_cpu(struct pts_session *session, int cpu)
{
	struct pts_recorder *recorder;
	int err = 0;

	recorder = pts_recorder_create(session, NULL, cpu, GFP_KERNEL);
	if (!recorder)
		return -ENOMEM;
	if (cpu_online(cpu))
		err = pts_recorder_start(recorder);
	if (!err)
		err = pts_registry_add(recorder, NULL);
	pts_recorder_put(recorder);

	if (err == -EBUSY)
		pr_err("cpus=: PT is busy on CPU %d; stop the perf record (of PT or LBR) that has it\n",
		       cpu);
	else if (err == -ENOSPC)
		pr_err("cpus=: the budget ends before CPU %d; raise budget_mb or lower cpu_pages\n",
		       cpu);
	else if (err)
		pr_err("cpus=: cannot record CPU %d (error %d)\n", cpu, err);
	return err;
}

static int record_cpus(const struct cpumask *mask)
{
	struct pts_session *session = create_session();
	int cpu, err = 0;

	if (IS_ERR(session))
		return PTR_ERR(session);
	for_each_cpu(cpu, mask) {
		err = record_cpu(session, cpu);
		if (err)
			break;
	}
	pts_session_put(session);
	return err;
}

static int record_listed_cpus(void)
{
	cpumask_var_t mask;
	int err = 0;

	if (!zalloc_cpumask_var(&mask, GFP_KERNEL))
		return -ENOMEM;
	if (!strcmp(cpus, "all")) {
		cpumask_copy(mask, cpu_possible_mask);
	} else if (cpulist_parse(cpus, mask) || !cpumask_subset(mask, cpu_possible_mask)) {
		pr_err("cpus=%s: give \"all\", or a list from %*pbl\n", cpus,
		       cpumask_pr_args(cpu_possible_mask));
		err = -EINVAL;
	}
	if (!err && pts_machine_has_pt())
		err = record_cpus(mask);
	free_cpumask_var(mask);
	return err;
}

/* On failure, the caller removes any recorders that were registered. */
int pts_cpus_init(void)
{
	int err;

	prepare_state = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "perf/ptsnap:prepare",
						  cpu_prepare, NULL);
	if (prepare_state < 0)
		return prepare_state;
	online_state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "perf/ptsnap:online",
						 cpu_is_online, NULL);
	if (online_state < 0) {
		cpuhp_remove_state_nocalls(prepare_state);
		return online_state;
	}
	err = cpus && *cpus ? record_listed_cpus() : 0;
	if (err)
		pts_cpus_exit();
	return err;
}

void pts_cpus_exit(void)
{
	cpuhp_remove_state_nocalls(online_state);
	cpuhp_remove_state_nocalls(prepare_state);
	cancel_work_sync(&restart_work);
}
