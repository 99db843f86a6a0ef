// SPDX-License-Identifier: GPL-2.0
/*
 * The state of the recording across a kernel crash, and the notes that describe it.
 *
 * A crash hook stops the hardware behind perf's back.  If the kernel lives on, a
 * worker then pauses the same events through perf, so that nothing restarts them.
 * They stay frozen until somebody thaws them, by writing N to the "frozen" parameter.
 */
#include <linux/irq_work.h>
#include <linux/lockdep.h>
#include <linux/moduleparam.h>
#include <linux/sched/clock.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/trace_events.h>

#include "crash/freeze.h"
#include "crash/stop.h"
#include "notes/directory.h"
#include "notes/log.h"
#include "notes/machine.h"
#include "notes/note.h"
#include "record/budget.h"
#include "record/cpus.h"
#include "record/registry.h"

enum state {
	STATE_RUNNING,
	STATE_CRASHING, /* the hook that set this may write @cause and @ftrace_state */
	STATE_FROZEN, /* the kernel survived, and the events are paused through perf */
};

static atomic_t state;
/* A hook has stopped the hardware, and the events have yet to be paused through perf. */
static atomic_t pause_pending;
static bool panicked;

/*
 * The notes about the whole machine.  Hooks rewrite them in place, and need no lock
 * because the list itself is fixed between init and exit.
 */
static LIST_HEAD(notes);
static struct ptsnap_cause cause;
static struct ptsnap_ftrace ftrace_state;

/*
 * Serialises pausing, thawing and every rewrite of @notes that is not a crash hook's.
 * Also protects @ready, and changes to every events->frozen.  The crash hooks never
 * take it.
 *
 * It is the outermost of our locks.  Inside it come events->lock and, because a thaw
 * waits for the worker in record/cpus.c, all that creating an event takes: the hotplug
 * lock, an mmap lock and perf's locks.
 */
static DEFINE_MUTEX(freeze_lock);
/* The "frozen" parameter can be written before init and after exit, when this is false. */
static bool ready;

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

static void set_cause(enum ptsnap_reason reason, u64 time, u32 ftrace_flags)
{
	cause = (struct ptsnap_cause){
		.reason = reason,
		.cpu = reason ? raw_smp_processor_id() : -1,
		.tid = reason ? current->pid : -1,
		.time = time,
	};
	rewrite_note(NT_PTSNAP_CAUSE, &cause.note, sizeof(cause));
	ftrace_state.stop_time = time;
	ftrace_state.flags = ftrace_flags;
	rewrite_note(NT_PTSNAP_FTRACE, &ftrace_state.note, sizeof(ftrace_state));
	update_clock();
}

/*
 * Returns true if this crash is to be recorded as the cause.
 *
 * The cause is the crash that the traces end at.  So the first crash remains the cause
 * for as long as any trace is frozen, and through the panic that an oops may end in.
 */
static bool claim_cause(void)
{
	enum state was = atomic_cmpxchg(&state, STATE_RUNNING, STATE_CRASHING);

	if (was != STATE_FROZEN)
		return was == STATE_RUNNING;
	if (pts_events_any_frozen() ||
	    (cause.reason == PTSNAP_REASON_OOPS && cause.tid == current->pid))
		return false;
	return atomic_cmpxchg(&state, STATE_FROZEN, STATE_CRASHING) == STATE_FROZEN;
}

/*
 * Stop ftrace and the PT of every CPU for a crash, and record its cause.  @address is
 * the function that @hook probes, or NULL.  Any context, with preemption off.
 */
void pts_freeze(enum ptsnap_reason reason, enum ptsnap_hook hook, void *address)
{
	bool first = claim_cause(), ftrace_on = tracing_is_on();
	bool fatal = reason == PTSNAP_REASON_PANIC;
	u64 time;

	tracing_off();
	time = local_clock();
	if (fatal)
		WRITE_ONCE(panicked, true);
	/* With no buffer of ours, any trace that is running is not ours. */
	if (pts_budget_used())
		pts_stop_all_cpus(hook, (unsigned long)address, fatal);
	/* Set the cause before waiting, since another CPU that is crashing may halt this one. */
	if (first)
		set_cause(reason, time,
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

static void set_kernel_traces_frozen(bool frozen)
{
	struct pts_recorder *recorder;
	struct pts_events *events;

	lockdep_assert_held(&freeze_lock);

	pts_for_each_recorder(recorder, 0) {
		events = pts_recorder_get_events(recorder);
		if (events && !events->session->attr.exclude_kernel)
			pts_events_set_frozen(events, frozen);
		pts_events_put(events);
		cond_resched();
	}
}

static void pause_events(void)
{
	lockdep_assert_held(&freeze_lock);

	if (!atomic_xchg(&pause_pending, 0))
		return;
	set_kernel_traces_frozen(true);
	/* The oops may have gone on to a panic, which needs the STOP notes as they are. */
	if (READ_ONCE(panicked))
		return;
	pts_stop_invalidate(false);
	if (atomic_xchg(&state, STATE_FROZEN) != STATE_FROZEN && pts_events_any_frozen())
		pr_notice(
			"the kernel's traces are frozen; read them from perffs, then write N to /sys/module/ptsnap/parameters/frozen\n");
}

/* Pause through perf the events that a hook has stopped, unless that is done.  May sleep. */
void pts_freeze_pause_events(void)
{
	mutex_lock(&freeze_lock);
	pause_events();
	mutex_unlock(&freeze_lock);
}

static void pause_in_worker(struct work_struct *work)
{
	pts_freeze_pause_events();
}

static DECLARE_WORK(pause_work, pause_in_worker);

/* Runs in a hard interrupt.  A hook may be in an NMI, and so cannot queue work itself. */
static void wake_worker(struct irq_work *work)
{
	schedule_work(&pause_work);
}

static DEFINE_IRQ_WORK(wake_work, wake_worker);

/*
 * Have a worker call pts_freeze_pause_events(), in case the kernel survives this
 * crash.  Nothing happens until this CPU next takes an interrupt.  Any context.
 */
void pts_freeze_schedule_pause(void)
{
	irq_work_queue(&wake_work);
}

/*
 * Describe the crash for the snapshot of a frozen trace of @cpu, or of a thread if
 * @cpu is -1.  Copies the cause to @out, and appends to @list the CPU's STOP note and,
 * if the caller may read it, the kernel's log.  May sleep; returns false if out of
 * memory.
 */
bool pts_freeze_describe(struct list_head *list, int cpu, struct ptsnap_cause *out)
{
	struct ptsnap_stop stop = {};

	mutex_lock(&freeze_lock);
	if (cause.reason)
		*out = cause;
	if (cpu >= 0)
		stop = *pts_stop_state(cpu);
	mutex_unlock(&freeze_lock);

	/* A snapshot holds no physical address. */
	stop.output = 0;
	stop.rtit_output_base = 0;
	if (stop.hook && !pts_note_add(list, NT_PTSNAP_STOP, &stop.note, sizeof(stop), NULL, 0))
		return false;
	return !pts_capable(CAP_SYSLOG) || pts_log_add_note(list);
}

static void thaw(void)
{
	bool ftrace_was_on;

	lockdep_assert_held(&freeze_lock);

	pause_events();
	if (atomic_read(&state) != STATE_FROZEN)
		return;
	ftrace_was_on = ftrace_state.flags & PTSNAP_FTRACE_WAS_ON;
	set_cause(PTSNAP_REASON_NONE, 0, 0);
	pts_stop_invalidate(true);
	atomic_set_release(&state, STATE_RUNNING);
	set_kernel_traces_frozen(false);
	pts_cpus_restart_pending();
	if (ftrace_was_on)
		tracing_on();
}

static int set_frozen(const char *value, const struct kernel_param *parameter)
{
	bool frozen;

	if (kstrtobool(value, &frozen) || frozen)
		return -EINVAL;
	mutex_lock(&freeze_lock);
	if (ready)
		thaw();
	mutex_unlock(&freeze_lock);
	return 0;
}

static int get_frozen(char *buffer, const struct kernel_param *parameter)
{
	return sysfs_emit(buffer, "%c\n", atomic_read(&state) == STATE_RUNNING ? 'N' : 'Y');
}

static const struct kernel_param_ops frozen_operations = { .set = set_frozen, .get = get_frozen };
module_param_cb(frozen, &frozen_operations, NULL, 0644);
MODULE_PARM_DESC(frozen, "Y after an oops or a WARN has stopped the traces; write N to go on");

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
