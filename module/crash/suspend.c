// SPDX-License-Identifier: GPL-2.0
/*
 * Carrying the PT unit across suspend, which resets its registers.
 *
 * The driver does not know of the reset.  It leaves the boot CPU's event active with
 * TraceEn clear, and on every CPU it skips writing an output or filter register whose
 * value it believes is there already: the next trace could then go to physical address
 * 0.  So we put back what each CPU had.
 *
 * Relies on the driver doing nothing about suspend itself.  If it restores the
 * registers first, we leave them alone.
 */
#include <linux/cpu.h>
#include <linux/lockdep.h>
#include <linux/percpu.h>
#include <linux/suspend.h>
#include <linux/syscore_ops.h>

#include "crash/freeze.h"
#include "crash/suspend.h"
#include "notes/machine.h"
#include "record/budget.h"
#include "record/machine/cuts.h"
#include "record/registry.h"

#ifdef CONFIG_PM_SLEEP

/* The output base comes first, because it shows whether the registers were reset. */
static const u32 registers[] = {
	MSR_IA32_RTIT_OUTPUT_BASE, MSR_IA32_RTIT_OUTPUT_MASK, MSR_IA32_RTIT_ADDR0_A,
	MSR_IA32_RTIT_ADDR0_B,	   MSR_IA32_RTIT_ADDR1_A,     MSR_IA32_RTIT_ADDR1_B,
	MSR_IA32_RTIT_ADDR2_A,	   MSR_IA32_RTIT_ADDR2_B,     MSR_IA32_RTIT_ADDR3_A,
	MSR_IA32_RTIT_ADDR3_B,
};

struct unit {
	u64 control; /* IA32_RTIT_CTL, if we cleared its TraceEn; else 0 */
	u64 values[ARRAY_SIZE(registers)]; /* 0 for a register that this processor lacks */
};

static DEFINE_PER_CPU(struct unit, units);
static int hotplug_state;
static u64 tsc_at_suspend;
static bool tsc_was_reset;

/*
 * Stop the trace of @cpu and save its registers.  This runs on that CPU, as a hotplug
 * callback or from suspend().  It comes before perf stops the CPU's events, and the
 * driver then reads the same values.
 */
static int save_unit(unsigned int cpu)
{
	struct unit *unit = &per_cpu(units, cpu);
	u64 control;
	int i;

	lockdep_assert(cpu == raw_smp_processor_id());

	memset(unit, 0, sizeof(*unit));
	if (rdmsrq_safe(MSR_IA32_RTIT_CTL, &control))
		return 0;
	/* With no buffer of ours, the trace is not ours to stop. */
	if (control & RTIT_CTL_TRACEEN) {
		if (!pts_budget_used() ||
		    wrmsrq_safe(MSR_IA32_RTIT_CTL, control & ~RTIT_CTL_TRACEEN))
			return 0;
		unit->control = control;
	}
	for (i = 0; i < ARRAY_SIZE(registers); i++)
		if (rdmsrq_safe(registers[i], &unit->values[i]))
			unit->values[i] = 0;
	return 0;
}

/* Write the registers back if they were reset.  Returns 0 if they are then as they were saved. */
static int restore_registers(const struct unit *unit)
{
	int i, err;
	u64 base;

	err = rdmsrq_safe(registers[0], &base);
	if (err || base)
		return err || base != unit->values[0];
	for (i = 0; i < ARRAY_SIZE(registers) && !err; i++)
		if (unit->values[i])
			err = wrmsrq_safe(registers[i], unit->values[i]);
	return err;
}

/* Hotplug callback, on @cpu.  Its events died when it went offline, so no trace is started. */
static int restore_unit(unsigned int cpu)
{
	lockdep_assert(cpu == raw_smp_processor_id());

	restore_registers(&per_cpu(units, cpu));
	return 0;
}

/* The syscore callbacks run on the one CPU that stays online, with interrupts off. */
static int suspend(SYSCORE_DATA)
{
	lockdep_assert_irqs_disabled();

	tsc_at_suspend = rdtsc();
	return save_unit(smp_processor_id());
}

static void resume(SYSCORE_DATA)
{
	const struct unit *unit = this_cpu_ptr(&units);

	lockdep_assert_irqs_disabled();

	tsc_was_reset |= rdtsc() < tsc_at_suspend;
	if (!restore_registers(unit) && unit->control)
		wrmsrq_safe(MSR_IA32_RTIT_CTL, unit->control);
}

static DEFINE_SYSCORE(syscore, suspend, resume);

/*
 * A reader orders a trace, and finds its code, by timestamps.  After a reset of the
 * TSC those would run backwards, so the trace from before the suspend has to go.
 */
static void erase_traces(void)
{
	struct pts_recorder *recorder;
	struct pts_events *events;

	pts_cuts_new_epoch();
	pts_for_each_recorder(recorder, 0) {
		events = pts_recorder_get_events(recorder);
		if (events)
			pts_events_erase_trace(events);
		pts_events_put(events);
	}
}

/* PM notifier, in the task that asked for the suspend.  May sleep. */
static int notify_resumed(struct notifier_block *block, unsigned long event, void *unused)
{
	if (event != PM_POST_SUSPEND && event != PM_POST_HIBERNATION)
		return NOTIFY_DONE;
	if (tsc_was_reset)
		erase_traces();
	tsc_was_reset = false;
	pts_freeze_update_clock();
	return NOTIFY_OK;
}

static struct notifier_block resumed_block = { .notifier_call = notify_resumed };

int pts_suspend_init(void)
{
	if (!pts_machine_has_pt())
		return 0;
	hotplug_state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "perf/ptsnap:registers",
						  restore_unit, save_unit);
	if (hotplug_state < 0)
		return hotplug_state;
	register_syscore(&syscore);
	register_pm_notifier(&resumed_block);
	return 0;
}

void pts_suspend_exit(void)
{
	if (!pts_machine_has_pt())
		return;
	unregister_pm_notifier(&resumed_block);
	unregister_syscore(&syscore);
	cpuhp_remove_state_nocalls(hotplug_state);
}

#else

int pts_suspend_init(void)
{
	return 0;
}

void pts_suspend_exit(void)
{
}

#endif
