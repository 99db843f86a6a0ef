// SPDX-License-Identifier: GPL-2.0
/*
 * The hooks on a kernel crash.  The directory is complete without them; they
 * stop the traces early and say where each one ends.
 *
 * Every hook runs in any context, NMI included, with preemption off.
 */
#include <linux/kdebug.h>
#include <linux/kprobes.h>
#include <linux/panic_notifier.h>
#include <linux/sched/clock.h>
#include <linux/security.h>
#include <linux/trace_events.h>

#include "crash.h"
#include "directory.h"
#include "ledger.h"
#include "locator.h"
#include "machine.h"
#include "note.h"
#include "stop.h"

/* Fixed while any hook is registered. */
static LIST_HEAD(notes);
static struct ptsnap_ftrace ftrace_state;
static atomic_t crashed;

static void rewrite(u32 type, struct ptsnap_note *fixed, size_t size)
{
	struct pts_note *note;

	list_for_each_entry(note, &notes, list)
		if (((struct elf64_note *)note->bytes)->n_type == type)
			pts_note_format(note->bytes, type, fixed, size);
}

static void describe_crash(enum ptsnap_reason reason, u64 time, bool ftrace_on)
{
	struct ptsnap_cause cause = {
		.reason = reason,
		.cpu = smp_processor_id(),
		.tid = current->pid,
		.time = time,
	};
	struct ptsnap_clock clock;

	rewrite(NT_PTSNAP_CAUSE, &cause.note, sizeof(cause));

	pts_machine_read_clock(&clock);
	rewrite(NT_PTSNAP_CLOCK, &clock.note, sizeof(clock));

	ftrace_state.stop_time = time;
	ftrace_state.flags = PTSNAP_FTRACE_STOPPED | (ftrace_on ? PTSNAP_FTRACE_WAS_ON : 0);
	rewrite(NT_PTSNAP_FTRACE, &ftrace_state.note, sizeof(ftrace_state));
}

static void freeze(enum ptsnap_reason reason, enum ptsnap_hook hook, void *address)
{
	bool ftrace_on = tracing_is_on();
	u64 time;

	tracing_off();
	time = local_clock();
	/* With no buffer of ours, any trace that is running is not ours. */
	if (pts_ledger_used())
		pts_stop_all_cpus(hook, (unsigned long)address, reason == PTSNAP_REASON_PANIC);
	if (!atomic_xchg(&crashed, 1))
		describe_crash(reason, time, ftrace_on);
}

static int probe_panic(struct kprobe *probe, struct pt_regs *regs)
{
	freeze(PTSNAP_REASON_PANIC, PTSNAP_HOOK_PROBE, probe->addr);
	return 0;
}

static int probe_oops(struct kprobe *probe, struct pt_regs *regs)
{
	freeze(PTSNAP_REASON_OOPS, PTSNAP_HOOK_PROBE, probe->addr);
	return 0;
}

static int probe_kexec(struct kprobe *probe, struct pt_regs *regs)
{
	pts_locator_add(pts_directory_address());
	return 0;
}

static struct hook {
	struct kprobe probe;
	const char *fallback;
	bool registered;
} hooks[] = {
	/* With kdump loaded, the panic notifiers never run. */
	{ { .symbol_name = "vpanic", .pre_handler = probe_panic }, "panic" },
	/* An oops reaches kdump without a panic, and prints before it notifies. */
	{ { .symbol_name = "oops_enter", .pre_handler = probe_oops } },
	/* The kernel has just rebuilt the vmcoreinfo note, without our part. */
	{ { .symbol_name = "machine_kexec", .pre_handler = probe_kexec } },
};

/* kernel.ftrace_enabled=0 silences the probes; the notifiers come later. */
static int notify_panic(struct notifier_block *block, unsigned long code, void *message)
{
	freeze(PTSNAP_REASON_PANIC, PTSNAP_HOOK_NOTIFIER, NULL);
	return NOTIFY_DONE;
}

static int notify_oops(struct notifier_block *block, unsigned long code, void *args)
{
	if (code == DIE_OOPS)
		freeze(PTSNAP_REASON_OOPS, PTSNAP_HOOK_NOTIFIER, NULL);
	return NOTIFY_DONE;
}

static struct notifier_block panic_block = {
	.notifier_call = notify_panic,
	.priority = INT_MAX,
};

static struct notifier_block oops_block = { .notifier_call = notify_oops };

static void register_hook(struct hook *hook)
{
	int err = register_kprobe(&hook->probe);

	if (err == -ENOENT && hook->fallback) {
		hook->probe.symbol_name = hook->fallback;
		err = register_kprobe(&hook->probe);
	}
	hook->registered = !err;
	if (err)
		pr_warn("cannot probe %s (error %d); a vmcore will hold less\n",
			hook->probe.symbol_name, err);
}

/* For a kernel whose kallsyms has no data symbols. */
static unsigned long find_top_instance(void)
{
	struct trace_event_file *file;
	unsigned long address;

	if (!IS_ENABLED(CONFIG_EVENT_TRACING) || security_locked_down(LOCKDOWN_TRACEFS))
		return 0;
	file = trace_get_event_file(NULL, "sched", "sched_switch");
	if (IS_ERR(file))
		return 0;
	address = (unsigned long)file->tr;
	trace_put_event_file(file);
	return address;
}

static int make_notes(void)
{
	struct ptsnap_cause cause = { .cpu = -1, .tid = -1 };

	ftrace_state.trace_array = find_top_instance();
	if (!pts_machine_add_notes(&notes) ||
	    !pts_note_add(&notes, NT_PTSNAP_CAUSE, &cause.note, sizeof(cause), NULL, 0) ||
	    !pts_note_add(&notes, NT_PTSNAP_FTRACE, &ftrace_state.note, sizeof(ftrace_state), NULL,
			  0))
		return -ENOMEM;
	pts_notes_harden(&notes);
	return pts_stop_init(&notes);
}

int pts_crash_init(void)
{
	int i, err = make_notes();

	if (err) {
		pts_notes_free(&notes);
		return err;
	}
	pts_directory_publish(&notes);
	err = pts_locator_add(pts_directory_address());
	if (err)
		pr_warn("cannot extend vmcoreinfo (error %d); ptconvert will go by our symbols\n",
			err);

	atomic_notifier_chain_register(&panic_notifier_list, &panic_block);
	register_die_notifier(&oops_block);
	/* Lockdown is checked by the tracing front ends, not by kprobes. */
	if (!security_locked_down(LOCKDOWN_KPROBES))
		for (i = 0; i < ARRAY_SIZE(hooks); i++)
			register_hook(&hooks[i]);
	return 0;
}

void pts_crash_exit(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(hooks); i++)
		if (hooks[i].registered)
			unregister_kprobe(&hooks[i].probe);
	unregister_die_notifier(&oops_block);
	atomic_notifier_chain_unregister(&panic_notifier_list, &panic_block);
	pts_locator_remove();
	pts_directory_withdraw(&notes);
	pts_stop_exit();
	pts_notes_free(&notes);
}
