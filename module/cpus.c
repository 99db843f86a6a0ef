// SPDX-License-Identifier: GPL-2.0
/* Recording CPUs: the "cpus=" parameter, and hotplug for any CPU's recorder. */
#include <linux/cpu.h>
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/kthread.h>
#include <linux/moduleparam.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/security.h>
#include <linux/slab.h>

#include "cpus.h"
#include "machine.h"
#include "registry.h"

static char *cpus;
module_param(cpus, charp, 0444);
MODULE_PARM_DESC(cpus, "Record the kernel on these CPUs: \"all\", or a list such as 0-3,8");

/* CPUs that came online since restart_cpus() last looked. */
static struct cpumask returned;
static int hotplug_state;

/* A per-CPU event stays dead after its CPU has been offline. */
static void restart_cpus(struct work_struct *work)
{
	struct pts_recorder *recorder;
	struct mm_struct *mm;
	int cpu;

	/* Buffers are made in an mm, and this one is always there. */
	mm = get_task_mm(init_pid_ns.child_reaper);
	if (!mm)
		return;
	kthread_use_mm(mm);
	for_each_possible_cpu(cpu) {
		if (!cpumask_test_and_clear_cpu(cpu, &returned))
			continue;
		pts_for_each_recorder(recorder, 0) {
			if (recorder->target.cpu != cpu)
				continue;
			pts_recorder_drop_events(recorder);
			pts_recorder_start(recorder);
		}
	}
	kthread_unuse_mm(mm);
	mmput(mm);
}

static DECLARE_WORK(restart_work, restart_cpus);

/* Runs under the hotplug lock, which making an event takes as well. */
static int cpu_returned(unsigned int cpu)
{
	cpumask_set_cpu(cpu, &returned);
	schedule_work(&restart_work);
	return 0;
}

/*
 * With no descriptor to take perf's mmap handler from, ask kprobes where it is.
 * The probe is never armed.
 */
static int find_perf_mmap(pts_mmap_fn *function)
{
	struct kprobe probe = {
		.symbol_name = "perf_mmap",
		.flags = KPROBE_FLAG_DISABLED,
	};
	unsigned long address, offset;
	char *text;
	int err;

	err = security_locked_down(LOCKDOWN_KPROBES) ?: register_kprobe(&probe);
	if (err)
		return err;
	address = (unsigned long)probe.addr;
	unregister_kprobe(&probe);

	/* The probe sits after any ENDBR, at which an indirect call must land. */
	text = kmalloc(KSYM_SYMBOL_LEN, GFP_KERNEL);
	if (!text)
		return -ENOMEM;
	sprint_symbol(text, address);
	if (sscanf(text, "perf_mmap+%lx/", &offset) == 1)
		*function = (pts_mmap_fn)(address - offset);
	else
		err = -ENOENT;
	kfree(text);
	return err;
}

static struct pts_origin *create_origin(void)
{
	struct perf_event_attr attr;
	struct pts_origin *origin;
	pts_mmap_fn perf_mmap;
	int err;

	err = pts_machine_default_attr(&attr);
	if (err) {
		pr_err("cpus=: sysfs shows no intel_pt driver (error %d); is /sys mounted?\n", err);
		return ERR_PTR(err);
	}
	err = find_perf_mmap(&perf_mmap);
	if (err) {
		pr_err("cpus=: needs kprobes (error %d); load without it and run 'ptsnap record -a'\n",
		       err);
		return ERR_PTR(err);
	}
	origin = pts_origin_create(&attr, NULL, perf_mmap, 0);
	if (origin == ERR_PTR(-EINVAL))
		pr_err("cpu_pages must be a power of two, at most %u\n", PTS_MAX_PAGES);
	return origin;
}

/* An offline CPU gets its events when it comes online. */
static int record_cpu(struct pts_origin *origin, int cpu)
{
	struct pts_recorder *recorder;
	int err = 0;

	recorder = pts_recorder_create(origin, NULL, cpu, GFP_KERNEL);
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
	struct pts_origin *origin = create_origin();
	int cpu, err = 0;

	if (IS_ERR(origin))
		return PTR_ERR(origin);
	for_each_cpu(cpu, mask) {
		err = record_cpu(origin, cpu);
		if (err)
			break;
	}
	pts_origin_put(origin);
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

/* On failure, the caller removes any recorders that were made. */
int pts_cpus_init(void)
{
	int err;

	hotplug_state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "perf/ptsnap:online",
						  cpu_returned, NULL);
	if (hotplug_state < 0)
		return hotplug_state;
	err = cpus && *cpus ? record_listed_cpus() : 0;
	if (err)
		pts_cpus_exit();
	return err;
}

void pts_cpus_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	cancel_work_sync(&restart_work);
}
