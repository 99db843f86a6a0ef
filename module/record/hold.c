// SPDX-License-Identifier: GPL-2.0
/*
 * Holding a thread's trace of user mode still while the thread stays in the kernel.
 *
 * The processor writes timing packets even while it traces no branch, so a long system
 * call would overwrite all that the thread did before.  The timer interrupt notices such
 * a stay, a worker disables the PT event, and task work enables it again before the
 * thread's next user instruction.  The trace then goes on with a timestamp.  A short stay
 * costs nothing unless a tick falls into it, and then only the task work.
 *
 * Relies on the tracepoint local_timer_entry firing after the interrupt has set the
 * registers that get_irq_regs() returns.
 */
#include <linux/lockdep.h>
#include <linux/module.h>
#include <asm/irq_regs.h>
#include <asm/trace/irq_vectors.h>

#include "compat/task_work.h"
#include "compat/tracepoint.h"
#include "record/hold.h"
#include "record/registry.h"

/* The first tick can come at once, so it takes a second to show that a stay is long. */
#define LONG_STAY_TICKS 2

static struct workqueue_struct *queue;

/* Call @change on the recorder's events, if it has any.  May sleep. */
static void change_events(struct pts_recorder *recorder, void (*change)(struct pts_events *events))
{
	struct pts_events *events = pts_recorder_get_events(recorder);

	if (events)
		change(events);
	pts_events_put(events);
}

static void stop_trace(struct work_struct *work)
{
	struct pts_recorder *recorder = container_of(work, struct pts_recorder, hold.stop);

	change_events(recorder, pts_events_hold_trace);
	pts_recorder_put(recorder);
}

/* Task work, in the recorded thread, on its way to user mode or as it exits.  May sleep. */
static void release_trace(struct callback_head *work)
{
	struct pts_recorder *recorder = container_of(work, struct pts_recorder, hold.release);

	/* A tick from here on queues this function again, so no stop is left in force. */
	if (atomic_xchg(&recorder->hold.ticks, 0) >= LONG_STAY_TICKS) {
		if (cancel_work_sync(&recorder->hold.stop))
			pts_recorder_put(recorder);
		change_events(recorder, pts_events_release_trace);
	}
	pts_recorder_put(recorder);
	/* pts_tasks_exit() keeps the module's code in place until this function has returned. */
	module_put(THIS_MODULE);
}

/*
 * Withdraw the task work of a recorder that has left the registry.  Its thread may sleep
 * in the kernel for ever, and would keep the buffers and the module.  The caller holds a
 * reference.  Any context but NMI.
 */
void pts_hold_cancel(struct pts_recorder *recorder)
{
	/* Either we see the first tick, or count_tick() sees that the recorder has left. */
	smp_mb();
	if (atomic_read(&recorder->hold.ticks))
		pts_recorder_cancel_task_work(recorder, &recorder->hold.release);
}

static void count_tick(struct pts_recorder *recorder)
{
	struct pts_hold *hold = &recorder->hold;
	int ticks = atomic_read(&hold->ticks);

	lockdep_assert_irqs_disabled();

	if (ticks == LONG_STAY_TICKS)
		return;
	if (!ticks && !pts_recorder_add_task_work(recorder, &hold->release, release_trace))
		return;
	/* This is a full barrier, which pairs with the one in pts_hold_cancel(). */
	if (atomic_inc_return(&hold->ticks) == LONG_STAY_TICKS) {
		kref_get(&recorder->kref);
		if (!queue_work(queue, &hold->stop))
			pts_recorder_put(recorder);
	}
	if (!pts_registry_has(recorder))
		pts_hold_cancel(recorder);
}

/* Runs in the local APIC's timer interrupt. */
static void probe_tick(void *data, int vector)
{
	struct pts_recorder *recorder;

	if (user_mode(get_irq_regs()))
		return;
	recorder = pts_registry_get_task(current);
	if (recorder && recorder->target.session->attr.exclude_kernel &&
	    pts_recorder_has_file(recorder))
		count_tick(recorder);
	pts_recorder_put(recorder);
}

void pts_hold_prepare(struct pts_hold *hold)
{
	INIT_WORK(&hold->stop, stop_trace);
}

static struct pts_tracepoint tracepoint = { "local_timer_entry", probe_tick };

int pts_hold_init(void)
{
	int err;

	check_trace_callback_type_local_timer_entry(probe_tick);
	/* Unbound, since the thread may not give up its own CPU. */
	queue = alloc_workqueue(KBUILD_MODNAME "_hold", WQ_UNBOUND | WQ_HIGHPRI, 0);
	if (!queue)
		return -ENOMEM;
	err = pts_tracepoint_attach_all(&tracepoint, 1, NULL);
	if (err)
		destroy_workqueue(queue);
	return err;
}

void pts_hold_exit(void)
{
	pts_tracepoint_detach_all(&tracepoint, 1);
	destroy_workqueue(queue);
}
