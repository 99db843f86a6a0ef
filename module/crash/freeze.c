// SPDX-License-Identifier: GPL-2.0
/*
 * The state of the recording across a kernel crash, and the notes that describe it.
 *
 * A crash hook stops the hardware behind perf's back.  If the kernel lives on, a
 * worker then pauses the same events through perf, copies their traces, and lets them go
 * on.  The copies stay, and ftrace stays off, until N is written to the "frozen" parameter.
 */
#include <linux/irq_work.h>
#include <linux/lockdep.h>
#include <linux/moduleparam.h>
#include <linux/sched/clock.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/trace_events.h>

#include "crash/freeze.h"
#include "crash/oopses.h"
#include "crash/stop.h"
#include "notes/directory.h"
#include "notes/machine.h"
#include "notes/note.h"
#include "record/budget.h"

/* A crash is under way.  The hook that set this may write @cause, @comm and @ftrace_state. */
static atomic_t crashing;
/* A hook has stopped the hardware, and the events have yet to be paused through perf. */
static atomic_t pause_pending;
static bool panicked;

/*
 * The notes about the whole machine.  Hooks rewrite them in place, and need no lock
 * because the list itself is fixed between init and exit.
 */
static LIST_HEAD(notes);
static struct ptsnap_cause cause;
static char comm[TASK_COMM_LEN];
static struct ptsnap_ftrace ftrace_state;

/*
 * Serialises keeping, releasing and every rewrite of @notes that is not a crash hook's.
 * Also protects @ready, @frozen and every events->frozen.  The crash hooks never take it.
 * It is the outermost of our locks.
 */
static DEFINE_MUTEX(freeze_lock);
/* The "frozen" parameter can be written before init and after exit, when this is false. */
static bool ready;
/* The kernel has survived a crash, and nobody has released what was kept of it. */
static bool frozen;

static void rewrite_note(u32 type, struct ptsnap_note *fixed, size_t size)
{
	struct pts_note *note;

	list_for_each_entry(note, &notes, list) {
		if (pts_note_type(note) == type) {
			pts_note_format(note->bytes, type, fixed, size);
			return;
		}
	}
}

static void update_clock(void)
{
	struct ptsnap_clock clock;

	pts_machine_read_clock(&clock);
	rewrite_note(NT_PTSNAP_CLOCK, &clock.note, sizeof(clock));
}

/* Rewrite the CLOCK note with the present instant.  May sleep. */
void pts_freeze_update_clock(void)
{
	mutex_lock(&freeze_lock);
	update_clock();
	mutex_unlock(&freeze_lock);
}

static void set_cause(enum ptsnap_reason reason, u64 time)
{
	cause = (struct ptsnap_cause){
		.reason = reason,
		.cpu = reason ? raw_smp_processor_id() : -1,
		.tid = reason ? current->pid : -1,
		.time = time,
	};
	memcpy(comm, current->comm, sizeof(comm) - 1);
	rewrite_note(NT_PTSNAP_CAUSE, &cause.note, sizeof(cause));
	update_clock();
}

static void set_ftrace_state(u64 time, u32 flags)
{
	ftrace_state.stop_time = time;
	ftrace_state.flags = flags;
	rewrite_note(NT_PTSNAP_FTRACE, &ftrace_state.note, sizeof(ftrace_state));
}

/*
 * Stop ftrace and the PT of every CPU for a crash, and record its cause.  @address is
 * the function that @hook probes, and @regs are those on entry to it; either may be NULL.
 * Any context, with preemption off.
 */
void pts_freeze(enum ptsnap_reason reason, enum ptsnap_hook hook, void *address,
		struct pt_regs *regs)
{
	/* The first crash remains the cause through the panic that an oops may end in. */
	bool first = !atomic_xchg(&crashing, 1), ftrace_on = tracing_is_on();
	bool fatal = reason == PTSNAP_REASON_PANIC;
	u64 time;

	tracing_off();
	time = local_clock();
	if (fatal)
		WRITE_ONCE(panicked, true);
	/* With no buffer of ours, any trace that is running is not ours. */
	if (pts_budget_used())
		pts_stop_all_cpus(hook, (unsigned long)address, regs, fatal);
	/* Set the cause before waiting, since another CPU that is crashing may halt this one. */
	if (first)
		set_cause(reason, time);
	if (first && (ftrace_on || !ftrace_state.flags))
		set_ftrace_state(time,
				 PTSNAP_FTRACE_STOPPED | (ftrace_on ? PTSNAP_FTRACE_WAS_ON : 0));
	pts_stop_wait();
	atomic_set_release(&pause_pending, !fatal);
}

/*
 * Stop the trace of this CPU, which the kernel is about to halt, if that is for a
 * panic and not for an orderly reboot.  Any context.
 */
void pts_freeze_halting_cpu(void)
{
	if (READ_ONCE(panicked) && pts_budget_used())
		pts_stop_halting_cpu();
}

/* The cause, for a panic to read without the lock.  Any context. */
const struct ptsnap_cause *pts_freeze_cause(void)
{
	return &cause;
}

static void keep_and_resume(void)
{
	lockdep_assert_held(&freeze_lock);

	if (!atomic_xchg(&pause_pending, 0))
		return;
	pts_oopses_set_paused(true);
	/* A crash that came while the last was being kept has no cause of its own. */
	if (cause.reason && !READ_ONCE(panicked))
		pts_oopses_keep(&cause, comm);
	/* The oops may have gone on to a panic, which needs the notes and rings as they are. */
	if (READ_ONCE(panicked))
		return;
	WRITE_ONCE(frozen, true);
	set_cause(PTSNAP_REASON_NONE, 0);
	pts_stop_reset();
	atomic_set_release(&crashing, 0);
	pts_oopses_set_paused(false);
}

/* If a hook has stopped the traces, keep them and let them go on.  May sleep. */
void pts_freeze_recover(void)
{
	mutex_lock(&freeze_lock);
	keep_and_resume();
	mutex_unlock(&freeze_lock);
}

static void pause_in_worker(struct work_struct *work)
{
	pts_freeze_recover();
}

static DECLARE_WORK(pause_work, pause_in_worker);

/* Runs in a hard interrupt.  A hook may be in an NMI, and so cannot queue work itself. */
static void wake_worker(struct irq_work *work)
{
	schedule_work(&pause_work);
}

static DEFINE_IRQ_WORK(wake_work, wake_worker);

/*
 * Have a worker call pts_freeze_recover(), in case the kernel survives this
 * crash.  Nothing happens until this CPU next takes an interrupt.  Any context.
 */
void pts_freeze_schedule_pause(void)
{
	irq_work_queue(&wake_work);
}

static void release(void)
{
	lockdep_assert_held(&freeze_lock);

	keep_and_resume();
	if (!frozen || atomic_read(&crashing))
		return;
	pts_oopses_release();
	if (ftrace_state.flags & PTSNAP_FTRACE_WAS_ON)
		tracing_on();
	set_ftrace_state(0, 0);
	WRITE_ONCE(frozen, false);
}

static int set_frozen(const char *value, const struct kernel_param *parameter)
{
	bool yes;

	if (kstrtobool(value, &yes) || yes)
		return -EINVAL;
	mutex_lock(&freeze_lock);
	if (ready)
		release();
	mutex_unlock(&freeze_lock);
	return 0;
}

static int get_frozen(char *buffer, const struct kernel_param *parameter)
{
	return sysfs_emit(buffer, "%c\n",
			  atomic_read_acquire(&crashing) || READ_ONCE(frozen) ? 'Y' : 'N');
}

static const struct kernel_param_ops frozen_operations = { .set = set_frozen, .get = get_frozen };
module_param_cb(frozen, &frozen_operations, NULL, 0644);
MODULE_PARM_DESC(frozen, "Y while the traces of an oops or a WARN are kept; write N to free them");

/*
 * Returns the address of ftrace's top instance, or 0.  A reader needs it if the
 * kernel's kallsyms has no data symbols.
 *
 * Relies on the private member trace_event_file.tr pointing to that instance.
 */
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
	cause = (struct ptsnap_cause){ .cpu = -1, .tid = -1 };
	ftrace_state.trace_array = find_top_instance();
	if (!pts_machine_add_notes(&notes, true) ||
	    !pts_note_add(&notes, NT_PTSNAP_CAUSE, &cause.note, sizeof(cause), NULL, 0) ||
	    !pts_note_add(&notes, NT_PTSNAP_FTRACE, &ftrace_state.note, sizeof(ftrace_state), NULL,
			  0))
		return -ENOMEM;
	return pts_stop_init(&notes);
}

static void set_ready(bool value)
{
	mutex_lock(&freeze_lock);
	ready = value;
	mutex_unlock(&freeze_lock);
}

int pts_freeze_init(void)
{
	int err = make_notes();

	if (err) {
		pts_note_list_free(&notes);
		return err;
	}
	pts_directory_publish(&notes);
	set_ready(true);
	return 0;
}

/* Call this only after the crash hooks are unregistered. */
void pts_freeze_exit(void)
{
	set_ready(false);
	irq_work_sync(&wake_work);
	cancel_work_sync(&pause_work);
	pts_directory_withdraw(&notes);
	pts_stop_exit();
	pts_note_list_free(&notes);
}
