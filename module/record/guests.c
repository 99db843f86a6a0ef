// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping the flow of KVM's guests out of the traces of the threads that run them.
 *
 * PT follows the processor into a guest, where "user mode" is the guest's.  Only a trace
 * of the kernel has the PIP packets that mark such a span, so in a trace of user mode it
 * could not be found afterwards.  Instead the event is stopped before each entry to a
 * guest, and started again as KVM_RUN returns.  A task switch in between starts it too,
 * which does no harm: the next entry stops it.  While the whole machine is recorded, that
 * span is a hidden stretch.
 *
 * Relies on kvm_entry firing with interrupts off before every entry, and on
 * kvm_userspace_exit firing at the end of every KVM_RUN.
 */
#include <linux/module.h>

#include "compat/tracepoint.h"
#include "record/guests.h"
#include "record/machine/cuts.h"
#include "record/registry.h"

struct kvm_vcpu;

/* Stop or start the current task's trace, if that is of user mode alone and on this CPU. */
static void set_stopped(bool stop)
{
	struct pts_recorder *recorder = pts_registry_get_task(current);
	struct pts_events *events;
	unsigned long flags;

	local_irq_save(flags);
	/* Whoever takes a running thread's events away waits for an RCU grace period. */
	events = recorder ? READ_ONCE(recorder->events) : NULL;
	if (events && events->session->attr.exclude_kernel)
		pts_events_set_stopped(events, stop);
	pts_cuts_set_hidden(stop);
	local_irq_restore(flags);
	pts_recorder_put(recorder);
}

static void probe_entry(void *data, struct kvm_vcpu *vcpu KVM_ENTRY_FORCE_EXIT)
{
	set_stopped(true);
}

static void probe_return(void *data, u32 reason, int error)
{
	set_stopped(false);
}

/* The probe that starts a trace is attached first, so that none stays stopped. */
static struct pts_tracepoint tracepoints[] = {
	{ "kvm_userspace_exit", probe_return },
	{ "kvm_entry", probe_entry },
};

/* Whether KVM is part of the kernel, or else the module whose tracepoints we have. */
static bool built_in;
static const struct module *kvm;

/* Tracepoint notifier.  It also runs for each loaded module as it is added or removed. */
static int follow_kvm(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *module = ((struct tp_module *)data)->mod;

	if (state == MODULE_STATE_GOING && module == kvm) {
		pts_tracepoint_detach_all(tracepoints, ARRAY_SIZE(tracepoints));
		kvm = NULL;
	} else if (state == MODULE_STATE_COMING && !strcmp(module->name, "kvm") &&
		   !pts_tracepoint_attach_all(tracepoints, ARRAY_SIZE(tracepoints), module)) {
		kvm = module;
	}
	return NOTIFY_OK;
}

static struct notifier_block kvm_block = { .notifier_call = follow_kvm };

int pts_guests_init(void)
{
	built_in = pts_tracepoint_find(&tracepoints[0], NULL);
	if (built_in)
		return pts_tracepoint_attach_all(tracepoints, ARRAY_SIZE(tracepoints), NULL);
	return register_tracepoint_module_notifier(&kvm_block);
}

void pts_guests_exit(void)
{
	if (built_in)
		pts_tracepoint_detach_all(tracepoints, ARRAY_SIZE(tracepoints));
	else
		unregister_tracepoint_module_notifier(&kvm_block);
}
