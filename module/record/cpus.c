// SPDX-License-Identifier: GPL-2.0
/*
 * Recording CPUs: the parameters "cpus=" and "machine=", and hotplug and loans for any CPU's
 * recorder.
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
#include "record/machine/whole.h"
#include "record/reaper.h"
#include "record/registry.h"

static char *cpus;
module_param(cpus, charp, 0444);
MODULE_PARM_DESC(cpus, "Record the kernel on these CPUs: \"all\", or a list such as 0-3,8");

static bool machine;
module_param(machine, bool, 0444);
MODULE_PARM_DESC(machine, "Record the whole machine, for vmcores and for every core (default N)");

/* The CPUs that need new events, and that restart_cpus() has yet to handle. */
static struct cpumask pending_cpus;
static int prepare_state, online_state;

/* How many loans of the PT unit are open, and whether a borrower's events outlast its loan. */
static atomic_t loans;
static bool is_overdue;

static void restart_cpus(struct work_struct *work);
static DECLARE_DELAYED_WORK(restart_work, restart_cpus);

/* Returns false if somebody else has the CPU's PT unit. */
static bool restart_cpu(int cpu)
{
	struct pts_recorder *recorder;
	bool is_free = true;
	int err;

	pts_for_each_recorder(recorder, 0) {
		if (recorder->target.cpu != cpu)
			continue;
		pts_recorder_drop_events(recorder);
		err = cpu_online(cpu) && !atomic_read(&loans) ? pts_recorder_start(recorder) : 0;
		if (err)
			pts_recorder_skip(recorder, err);
		is_free &= err != -EBUSY;
	}
	return is_free;
}

/*
 * Give new events to the recorders of the pending CPUs or, during a loan, none.  Runs in a
 * worker, and may sleep.
 */
static void restart_cpus(struct work_struct *work)
{
	bool must_retry = false;
	struct mm_struct *mm;
	int cpu;

	/*
	 * Mapping a ring needs an mm.  Relies on being able to borrow init's, which
	 * outlives all others.
	 */
	mm = get_task_mm(init_pid_ns.child_reaper);
	if (!mm)
		return;
	kthread_use_mm(mm);
	for_each_possible_cpu(cpu) {
		if (!cpumask_test_and_clear_cpu(cpu, &pending_cpus) || restart_cpu(cpu))
			continue;
		cpumask_set_cpu(cpu, &pending_cpus);
		must_retry = true;
	}
	kthread_unuse_mm(mm);
	mmput(mm);
	WRITE_ONCE(is_overdue, must_retry);
	if (must_retry)
		schedule_delayed_work(&restart_work, HZ);
}

/* Hotplug callback.  Runs on @cpu under the hotplug lock, and may sleep. */
static int cpu_is_online(unsigned int cpu)
{
	cpumask_set_cpu(cpu, &pending_cpus);
	schedule_delayed_work(&restart_work, 0);
	return 0;
}

static void restart_all(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		cpumask_set_cpu(cpu, &pending_cpus);
	schedule_delayed_work(&restart_work, 0);
	flush_delayed_work(&restart_work);
}

/* Free the events of every recorded CPU, until pts_cpus_take_back().  May sleep. */
void pts_cpus_give_up(void)
{
	atomic_inc(&loans);
	restart_all();
}

void pts_cpus_take_back(void)
{
	if (atomic_dec_and_test(&loans))
		restart_all();
}

bool pts_cpus_are_lent(void)
{
	return atomic_read(&loans) || READ_ONCE(is_overdue);
}

/* There is one such work, so one task at a time can wait; @wait_queued says that it is taken. */
static struct callback_head wait_work;
static atomic_t wait_queued;

/* Task work, in the task that brought a CPU online.  May sleep. */
static void wait_for_restart(struct callback_head *work)
{
	atomic_set_release(&wait_queued, 0);
	flush_delayed_work(&restart_work);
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
	return err;
}

/* Record all CPUs in @mask or, returning a negative errno, none.  Drops the reference to @session. */
static int record_cpus(struct pts_session *session, const struct cpumask *mask)
{
	struct pts_recorder *recorder;
	int cpu, err = 0;

	if (!session->attr.exclude_user)
		err = pts_whole_start(session);
	for_each_cpu(cpu, mask)
		err = err ?: record_cpu(session, cpu);
	if (err) {
		pts_for_each_recorder(recorder, 0)
			if (recorder->target.session == session)
				pts_registry_remove(recorder);
		pts_reaper_wait();
	}
	pts_session_put(session);
	return err;
}

static struct pts_session *create_session(bool with_user, pts_mmap_fn perf_mmap,
					  unsigned int nr_pages)
{
	struct perf_event_attr attr;

	if (pts_machine_default_attr(&attr))
		return ERR_PTR(-ENODEV);
	attr.exclude_user = !with_user;
	return pts_session_create(&attr, NULL, perf_mmap, nr_pages);
}

/* Record the whole machine, with buffers of @nr_pages or the default.  May sleep. */
int pts_cpus_record_machine(pts_mmap_fn perf_mmap, unsigned int nr_pages)
{
	struct pts_session *session;

	if (atomic_read(&loans) && !pts_whole_is_recorded())
		return -EBUSY;
	session = create_session(true, perf_mmap, nr_pages);
	if (IS_ERR(session))
		return PTR_ERR(session);
	session->pins_module = true;
	return record_cpus(session, cpu_possible_mask);
}

/* Record the CPUs in @mask, as the parameter @name asks. */
static int record_at_load(const char *name, const struct cpumask *mask)
{
	struct pts_session *session;
	pts_mmap_fn perf_mmap;
	int err;

	/* The kernel's own users of kprobes check for lockdown; register_kprobe() does not. */
	err = security_locked_down(LOCKDOWN_KPROBES);
	if (err) {
		pr_err("%s=: lockdown forbids tracing the kernel; load without it to record processes\n",
		       name);
		return err;
	}
	err = pts_perf_find_mmap(&perf_mmap);
	if (err) {
		pr_err("%s=: needs kprobes (error %d); load without it and run 'ptsnap record %s'\n",
		       name, err, machine ? "--machine" : "-a");
		return err;
	}
	session = create_session(machine, perf_mmap, 0);
	err = PTR_ERR_OR_ZERO(session) ?: record_cpus(session, mask);

	if (session == ERR_PTR(-ENODEV))
		pr_err("%s=: sysfs shows no intel_pt driver; is /sys mounted?\n", name);
	else if (session == ERR_PTR(-EINVAL))
		pr_err("cpu_pages must be a power of two, at most %u\n", PTSNAP_MAX_PAGES);
	else if (err == -EBUSY)
		pr_err("%s=: PT is busy; stop the perf record (of PT or LBR) that has it\n", name);
	else if (err == -ENOSPC)
		pr_err("%s=: the budget ends before the last CPU; raise budget_mb or lower cpu_pages\n",
		       name);
	else if (err)
		pr_err("%s=: cannot record (error %d)\n", name, err);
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
		err = record_at_load("cpus", mask);
	free_cpumask_var(mask);
	return err;
}

static int follow_parameters(void)
{
	bool has_cpus = cpus && *cpus;

	if (!machine)
		return has_cpus ? record_listed_cpus() : 0;
	if (has_cpus || task_active_pid_ns(current) != &init_pid_ns) {
		pr_err("machine=: it records every CPU and task; load it without cpus=, and in no container\n");
		return -EINVAL;
	}
	return pts_machine_has_pt() ? record_at_load("machine", cpu_possible_mask) : 0;
}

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
	err = follow_parameters();
	if (err)
		pts_cpus_exit();
	return err;
}

void pts_cpus_exit(void)
{
	cpuhp_remove_state_nocalls(online_state);
	cpuhp_remove_state_nocalls(prepare_state);
	cancel_delayed_work_sync(&restart_work);
}
