// SPDX-License-Identifier: GPL-2.0
/*
 * The hooks on a kernel crash.  A vmcore is usable without them, since the directory
 * is always complete; they stop the traces early, and record where each one ends.
 *
 * Every hook here runs in any context, NMI included, with preemption off.  None takes
 * a lock, allocates or asserts.
 */
#include <linux/kdebug.h>
#include <linux/kprobes.h>
#include <linux/moduleparam.h>
#include <linux/panic_notifier.h>
#include <linux/security.h>

#include "crash/freeze.h"
#include "crash/hooks.h"
#include "crash/reserved_save.h"
#include "notes/directory.h"
#include "notes/vmcoreinfo.h"

static bool freeze_on_warn;
module_param(freeze_on_warn, bool, 0644);
MODULE_PARM_DESC(freeze_on_warn, "Keep the kernel's traces at a WARN, as at an oops (default N)");

static int probe_panic(struct kprobe *probe, struct pt_regs *regs)
{
	pts_freeze(PTSNAP_REASON_PANIC, PTSNAP_HOOK_PROBE, probe->addr, regs);
	return 0;
}

static int probe_oops(struct kprobe *probe, struct pt_regs *regs)
{
	pts_freeze(PTSNAP_REASON_OOPS, PTSNAP_HOOK_PROBE, probe->addr, regs);
	return 0;
}

/*
 * Runs as find_bug() returns.  BUG() prints two lines before its oops begins, and
 * until then only its entry in the bug table tells it from a WARN().
 */
static int probe_bug(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct bug_entry *bug = (void *)regs_return_value(regs);

	if (bug && !is_warning_bug(bug))
		pts_freeze(PTSNAP_REASON_OOPS, PTSNAP_HOOK_PROBE, get_kretprobe(instance)->kp.addr,
			   NULL);
	return 0;
}

static struct kretprobe bug_probe = { .kp.symbol_name = "find_bug", .handler = probe_bug };
static bool bug_probe_registered;

static int probe_warn(struct kprobe *probe, struct pt_regs *regs)
{
	if (READ_ONCE(freeze_on_warn)) {
		pts_freeze(PTSNAP_REASON_WARN, PTSNAP_HOOK_PROBE, probe->addr, regs);
		pts_freeze_schedule_pause();
	}
	return 0;
}

static int probe_halt(struct kprobe *probe, struct pt_regs *regs)
{
	pts_freeze_halting_cpu();
	return 0;
}

static int probe_kexec(struct kprobe *probe, struct pt_regs *regs)
{
	pts_vmcoreinfo_add_locator(pts_directory_address());
	return 0;
}

/*
 * Relies on these functions, and find_bug(), keeping their names and being open to
 * kprobes.  A probe that cannot be placed costs a warning at load, and a later stop.
 */
static struct hook {
	struct kprobe probe;
	bool absent; /* this kernel's configuration leaves the function out */
	bool registered;
} hooks[] = {
	/* With kdump loaded, the panic notifiers never run. */
	{ { .symbol_name = PANIC_FUNCTION, .pre_handler = probe_panic } },
	/* An oops reaches kdump without a panic, and prints before it notifies. */
	{ { .symbol_name = "oops_enter", .pre_handler = probe_oops } },
	/* A stack overflow prints a line even before oops_enter(). */
	{ { .symbol_name = "handle_stack_overflow", .pre_handler = probe_oops },
	  .absent = !IS_ENABLED(CONFIG_VMAP_STACK) },
	{ { .symbol_name = "__warn", .pre_handler = probe_warn } },
	/* Without kdump, nothing else stops the trace of a CPU that a panic halts. */
	{ { .symbol_name = "stop_this_cpu", .pre_handler = probe_halt } },
	/* By this call the kernel has rebuilt the vmcoreinfo note, without our locator. */
	{ { .symbol_name = "machine_kexec", .pre_handler = probe_kexec } },
};

/*
 * The notifiers run later than the probes, but they run even if those are missing or
 * kernel.ftrace_enabled=0 has silenced them.  The kernel stops the other CPUs before
 * it calls the panic notifiers.
 */
static int notify_panic(struct notifier_block *block, unsigned long code, void *message)
{
	pts_freeze(PTSNAP_REASON_PANIC, PTSNAP_HOOK_NOTIFIER, NULL, NULL);
	pts_reserved_save();
	return NOTIFY_DONE;
}

static int notify_oops(struct notifier_block *block, unsigned long code, void *args)
{
	if (code == DIE_OOPS) {
		pts_freeze(PTSNAP_REASON_OOPS, PTSNAP_HOOK_NOTIFIER, NULL, NULL);
		pts_freeze_schedule_pause();
	}
	return NOTIFY_DONE;
}

static struct notifier_block panic_block = {
	.notifier_call = notify_panic,
	.priority = INT_MAX,
};

static struct notifier_block oops_block = { .notifier_call = notify_oops };

static bool check_registered(const char *name, int err)
{
	if (err)
		pr_warn("cannot probe %s (error %d); a vmcore will hold less\n", name, err);
	return !err;
}

static void register_hook(struct hook *hook)
{
	hook->registered = check_registered(hook->probe.symbol_name, register_kprobe(&hook->probe));
}

int pts_hooks_init(void)
{
	int i, err = pts_vmcoreinfo_add_locator(pts_directory_address());

	if (err)
		pr_warn("cannot extend vmcoreinfo (error %d); ptconvert will go by our symbols\n",
			err);

	atomic_notifier_chain_register(&panic_notifier_list, &panic_block);
	register_die_notifier(&oops_block);
	/* The kernel's own users of kprobes check for lockdown; register_kprobe() does not. */
	if (security_locked_down(LOCKDOWN_KPROBES))
		return 0;
	for (i = 0; i < ARRAY_SIZE(hooks); i++)
		if (!hooks[i].absent)
			register_hook(&hooks[i]);
	bug_probe_registered = check_registered(bug_probe.kp.symbol_name,
						register_kretprobe(&bug_probe));
	return 0;
}

void pts_hooks_exit(void)
{
	int i;

	if (bug_probe_registered)
		unregister_kretprobe(&bug_probe);
	for (i = 0; i < ARRAY_SIZE(hooks); i++)
		if (hooks[i].registered)
			unregister_kprobe(&hooks[i].probe);
	unregister_die_notifier(&oops_block);
	atomic_notifier_chain_unregister(&panic_notifier_list, &panic_block);
	pts_vmcoreinfo_remove_locator();
}
