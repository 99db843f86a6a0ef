// SPDX-License-Identifier: GPL-2.0
/*
 * Where a stretch ends: wherever its thread, program or rights change, and wherever a crash or an
 * exit calls for a copy.  No hook here waits for a lock, or allocates.
 *
 * Relies on a task's counts of switches having been raised by the time of sched_switch, and on
 * every thread of a process that dumps core passing signal_deliver with SIGKILL.
 */
#include <linux/binfmts.h>
#include <linux/kprobes.h>
#include <linux/sched/signal.h>
#include <trace/events/sched.h>
#include <trace/events/signal.h>

#include "compat/tracepoint.h"
#include "record/machine/cuts.h"
#include "record/machine/probes.h"
#include "record/machine/slots.h"

/* Runs in the scheduler, with interrupts off. */
static void probe_switch(void *data, bool preempt, struct task_struct *prev,
			 struct task_struct *next SWITCH_PREV_STATE)
{
	pts_cuts_switch(next);
}

static void probe_exec(void *data, struct task_struct *task, pid_t old_pid,
		       struct linux_binprm *bprm)
{
	unsigned long flags;

	local_irq_save(flags);
	pts_cuts_disown();
	pts_cut(&(struct pts_cut){ .begins = PTS_STRETCH_FIRST });
	local_irq_restore(flags);
}

/* Without this hook, what a thread runs with new rights is lost up to its next switch. */
static int probe_commit_creds(struct kprobe *probe, struct pt_regs *regs)
{
	const struct cred *cred = (void *)regs_get_kernel_argument(regs, 0);
	unsigned long flags;

	local_irq_save(flags);
	if (pts_cuts_current()->owner.tid &&
	    pts_cuts_current()->owner.rights != pts_rights_of(cred))
		pts_cut(&(struct pts_cut){ .cred = cred, .begins = PTS_STRETCH_FIRST });
	local_irq_restore(flags);
	return 0;
}

/* The thread will run no more user code.  Copy what it has run to a large slot, if it gets one. */
static void keep_crash(enum pts_use use)
{
	struct pts_owner owner = pts_owner_of(current);
	struct pts_slot *slot = pts_slots_claim(&owner, use);

	pts_cut(&(struct pts_cut){ .ends = PTS_STRETCH_LAST,
				   .begins = PTS_STRETCH_HIDDEN,
				   .tape = slot ? &slot->tape : NULL });
	if (slot)
		pts_slot_unlock(slot);
}

/*
 * The kernel is about to print "segfault at", which on a slow console overwrites the whole ring.
 * It will then force the signal, so nothing else runs in user mode before probe_signal().
 */
static int probe_message(struct kprobe *probe, struct pt_regs *regs)
{
	struct sighand_struct *handlers = rcu_dereference_protected(current->sighand, true);
	int signal = regs_get_kernel_argument(regs, 1);
	unsigned long flags;

	if ((void *)regs_get_kernel_argument(regs, 0) != current || signal < 1 || signal > _NSIG)
		return 0;
	/* Another thread may be setting the handler, which at worst costs a needless copy. */
	if (READ_ONCE(handlers->action[signal - 1].sa.sa_handler) != SIG_DFL)
		return 0;
	local_irq_save(flags);
	keep_crash(PTS_USE_MESSAGE);
	local_irq_restore(flags);
	return 0;
}

/* A process of thousands of threads overwrites every ring as they wake up for its core. */
static void probe_signal(void *data, int signal, struct kernel_siginfo *info,
			 struct k_sigaction *action)
{
	const struct pts_cut last = { .ends = PTS_STRETCH_LAST, .begins = PTS_STRETCH_HIDDEN };
	const struct signal_struct *process = current->signal;
	unsigned long flags;

	local_irq_save(flags);
	if (signal == SIGKILL) {
		if (sig_kernel_coredump(process->group_exit_code & 0x7f) &&
		    pts_cut(&last) > PTS_SMALL_SLOT_SIZE / 2)
			keep_crash(PTS_USE_KILLED);
	} else if (!sig_kernel_coredump(signal) || action->sa.sa_handler != SIG_DFL ||
		   (process->flags & SIGNAL_UNKILLABLE)) {
		pts_cuts_set_hidden(false);
	} else if (pts_cuts_current()->flags & PTS_STRETCH_HIDDEN) {
		pts_cut(&last);
	} else {
		keep_crash(PTS_USE_CRASH);
	}
	local_irq_restore(flags);
}

static void keep_exited(const struct pts_owner *owner)
{
	struct pts_slot *slot;

	pts_cut(&(struct pts_cut){ .ends = PTS_STRETCH_LAST });
	slot = pts_slots_find(owner, PTS_USE_ALIVE);
	if (!slot)
		return;
	slot->use = PTS_USE_EXITED;
	slot->own_tid = task_pid_vnr(current);
	strscpy_pad(slot->comm, current->comm, sizeof(slot->comm));
	pts_slot_unlock(slot);
}

/* Runs in the task that is exiting, after any core of its process has been written. */
static void probe_exit(void *data, struct task_struct *task EXIT_GROUP_DEAD)
{
	struct pts_owner owner = { .start_time = task->start_time, .tid = task->pid };
	unsigned long flags;
	enum pts_use use;

	local_irq_save(flags);
	if (!(task->flags & (PF_SIGNALED | PF_KTHREAD)) && atomic_read(&task->signal->live)) {
		keep_exited(&owner);
	} else {
		pts_cuts_disown();
		pts_slots_free(&owner, PTS_USE_ALIVE);
	}
	for (use = PTS_USE_KILLED; (task->flags & PF_SIGNALED) && use <= PTS_USE_CRASH; use++)
		pts_slots_free(&owner, use);
	local_irq_restore(flags);
}

static struct pts_tracepoint tracepoints[] = {
	{ "sched_switch", probe_switch },
	{ "sched_process_exec", probe_exec },
	{ "sched_process_exit", probe_exit },
	{ "signal_deliver", probe_signal },
};

/* Relies on these functions keeping their names and arguments, and being open to kprobes. */
static const struct kprobe wanted_kprobes[] = {
	{ .symbol_name = "commit_creds", .pre_handler = probe_commit_creds },
	{ .symbol_name = "unhandled_signal", .pre_handler = probe_message },
};

static struct kprobe kprobes[ARRAY_SIZE(wanted_kprobes)];

/* Returns 0 or a negative errno.  May sleep. */
int pts_probes_attach(void)
{
	int i, err;

	check_trace_callback_type_sched_switch(probe_switch);
	check_trace_callback_type_sched_process_exec(probe_exec);
	check_trace_callback_type_sched_process_exit(probe_exit);
	check_trace_callback_type_signal_deliver(probe_signal);
	err = pts_tracepoint_attach_all(tracepoints, ARRAY_SIZE(tracepoints), NULL);
	if (err)
		return err;
	for (i = 0; i < ARRAY_SIZE(kprobes); i++) {
		kprobes[i] = wanted_kprobes[i];
		err = security_locked_down(LOCKDOWN_KPROBES) ?: register_kprobe(&kprobes[i]);
		if (!err)
			continue;
		pr_warn("cannot probe %s (error %d); some cores will hold less\n",
			kprobes[i].symbol_name, err);
		kprobes[i].pre_handler = NULL;
	}
	return 0;
}

void pts_probes_detach(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(kprobes); i++)
		if (kprobes[i].pre_handler)
			unregister_kprobe(&kprobes[i]);
	pts_tracepoint_detach_all(tracepoints, ARRAY_SIZE(tracepoints));
}
