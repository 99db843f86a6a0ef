// SPDX-License-Identifier: GPL-2.0
/*
 * Getting control of a recorded process's core dump, and adding its traces.
 *
 * The kernel writes a core through the binfmt of the process's mm.  Just before it
 * does, we swap in a copy of that binfmt whose dumper wraps the real one.  If anything
 * of ours fails, the real one runs as if we were not there.
 *
 * Relies on the tracepoint signal_deliver firing before the kernel reads mm->binfmt
 * for the dump, and on the kernel using only the members that wrap_binfmt() sets.
 */
#include <linux/binfmts.h>
#include <linux/lockdep.h>
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <trace/events/signal.h>

#include "compat/task_work.h"
#include "compat/tracepoint.h"
#include "record/machine/whole.h"
#include "record/registry.h"
#include "save/core_ntfile.h"
#include "save/core_room.h"
#include "save/coredump.h"

/* There is a wrapper for each binfmt that dumps cores: 64-bit and 32-bit ELF. */
static struct wrapper {
	struct linux_binfmt binfmt;
	struct linux_binfmt *real;
} wrappers[2];

/*
 * Protects @wrappers, and mm->binfmt against another process that shares the mm.  It
 * nests inside siglock, so it is always taken with interrupts off, except on
 * PREEMPT_RT.  No other lock nests inside it.
 */
static DEFINE_SPINLOCK(wrapper_lock);

/* Has @recorder's thread a handler of @signal running? */
static bool is_handling(struct pts_recorder *recorder, int signal)
{
	struct pts_kept *faults[PTS_MAX_FAULTS];
	unsigned int count = pts_faults_get(recorder, faults, NULL);
	bool found = count && faults[0]->note.signal == signal;

	while (count--)
		pts_kept_put(faults[count]);
	return found;
}

/*
 * Returns the thread that crashed, and makes it the first in @snapshot.  That is the current
 * one, unless a handler passed its signal on with kill(), which any thread may take.
 */
static struct task_struct *find_crashed(struct pts_snapshot *snapshot,
					const struct kernel_siginfo *info)
{
	struct pts_snapshot_stream *streams = snapshot->streams;
	unsigned int i;

	if (info->si_code != SI_USER || info->si_pid != task_tgid_vnr(current))
		return current;
	for (i = 0; i < snapshot->nr_streams; i++) {
		if (is_handling(streams[i].recorder, info->si_signo)) {
			swap(streams[0].recorder, streams[i].recorder);
			return streams[0].recorder->target.task;
		}
	}
	return current;
}

/*
 * Make a snapshot of the process's recorded threads, with the current one first.  The others
 * are parked for the dump, unless they were exiting already.  Returns NULL if out of memory.
 */
static struct pts_snapshot *collect_threads(void)
{
	unsigned int max = get_nr_threads(current);
	struct pts_snapshot *snapshot;
	struct pts_recorder *recorder;
	struct task_struct *thread;

	lockdep_assert(current->flags & PF_DUMPCORE);

	snapshot = pts_snapshot_create(max + PTS_MAX_EXITED, task_active_pid_ns(current), true);
	if (!snapshot)
		return NULL;
	recorder = pts_registry_get_task(current);
	if (recorder)
		pts_snapshot_add(snapshot, recorder);
	rcu_read_lock();
	for_each_thread(current, thread) {
		recorder = thread == current ? NULL : pts_registry_get_task(thread);
		if (recorder && !pts_process_keep_exited(recorder) && snapshot->nr_streams < max)
			pts_snapshot_add(snapshot, recorder);
		else
			pts_recorder_put(recorder);
	}
	rcu_read_unlock();
	return snapshot;
}

/* Returns the dumper's result, or a negative errno if nothing has been written. */
static int dump_with_notes(struct coredump_params *params, pts_dump_fn dump,
			   struct pts_snapshot *snapshot)
{
	struct pts_core_extras extras = { .snapshot = snapshot };
	struct ptsnap_cause cause = {
		.reason = PTSNAP_REASON_SIGNAL,
		.signal = params->siginfo->si_signo,
		.cpu = -1,
		.tid = task_pid_vnr(find_crashed(snapshot, params->siginfo)),
	};
	ssize_t room, ntfile_size;
	int result;

	if (snapshot->payer) {
		result = pts_snapshot_take_from_machine(snapshot, current, current->mm, &cause);
	} else {
		pts_snapshot_add_exited(snapshot);
		cause.nr_streams = snapshot->nr_streams;
		result = pts_snapshot_take(snapshot, current->mm, &cause);
	}
	if (result)
		return result;
	room = pts_core_room(params, dump, &extras);
	if (room < 0)
		return room;

	/* The trace matters more than its listing in NT_FILE. */
	ntfile_size = pts_core_ntfile_size(snapshot);
	if (pts_snapshot_size(snapshot) + ntfile_size <= room)
		pts_core_ntfile_add(&extras, params);
	else if (!pts_snapshot_fit(snapshot, room))
		return -EFBIG;

	result = pts_core_shim_write(params, dump, &extras);
	kvfree(extras.areas);
	return result;
}

static void report_no_trace(int err)
{
	if (err == -EFBIG)
		pr_info_ratelimited(
			"the core of process %d has no trace: RLIMIT_CORE or the disk leaves no room\n",
			current->tgid);
	else
		pr_warn_ratelimited("the core of process %d has no trace (error %d)\n",
				    current->tgid, err);
}

/* The wrapper's ->core_dump().  Runs in the thread that dumps, and may sleep. */
static int wrapped_dump(struct coredump_params *params, struct wrapper *wrapper)
{
	pts_dump_fn dump = wrapper->real->core_dump;
	struct pts_snapshot *snapshot;
	int result = -ENOMEM;

	snapshot = pts_snapshot_create_from_machine(current, task_active_pid_ns(current), true);
	if (snapshot == ERR_PTR(-ENODEV))
		snapshot = collect_threads();
	if (!IS_ERR_OR_NULL(snapshot)) {
		result = snapshot->nr_streams ? dump_with_notes(params, dump, snapshot) :
						dump(params);
		pts_snapshot_destroy(snapshot);
	}
	if (result < 0) {
		report_no_trace(result);
		result = dump(params);
	}
	return result;
}

/* ->core_dump() is not told its binfmt, so each wrapper has a function of its own. */
static int dump_0(struct coredump_params *params)
{
	return wrapped_dump(params, &wrappers[0]);
}

static int dump_1(struct coredump_params *params)
{
	return wrapped_dump(params, &wrappers[1]);
}

static const pts_dump_fn dumpers[ARRAY_SIZE(wrappers)] = { dump_0, dump_1 };

/* Replace the binfmt of @mm, which is the current task's, with its wrapper. */
static void wrap_binfmt(struct mm_struct *mm)
{
	struct linux_binfmt *real = mm->binfmt;
	struct wrapper *wrapper;
	int i;

	lockdep_assert_held(&wrapper_lock);
	lockdep_assert(mm == current->mm);

	/* A binfmt in a module could be unloaded under us.  This also skips our own wrappers. */
	if (!real || !real->core_dump || real->module)
		return;
	for (i = 0; i < ARRAY_SIZE(wrappers); i++) {
		wrapper = &wrappers[i];
		if (!wrapper->real) {
			wrapper->real = real;
			wrapper->binfmt.module = THIS_MODULE;
			wrapper->binfmt.core_dump = dumpers[i];
			wrapper->binfmt.min_coredump = real->min_coredump;
		}
		if (wrapper->real == real) {
			set_binfmt(&wrapper->binfmt);
			return;
		}
	}
}

struct unwrap {
	struct callback_head work;
	struct mm_struct *mm;
};

/*
 * Task work that puts the real binfmt back.  Runs as the task exits, by when it has
 * left the mm, and may sleep.
 */
static void unwrap_binfmt(struct callback_head *work)
{
	struct unwrap *unwrap = container_of(work, struct unwrap, work);
	struct mm_struct *mm = unwrap->mm;

	might_sleep();

	if (mmget_not_zero(mm)) {
		spin_lock_irq(&wrapper_lock);
		if (mm->binfmt && mm->binfmt->module == THIS_MODULE) {
			mm->binfmt = container_of(mm->binfmt, struct wrapper, binfmt)->real;
			module_put(THIS_MODULE);
		}
		spin_unlock_irq(&wrapper_lock);
		mmput(mm);
	}
	mmdrop(mm);
	kfree(unwrap);
	/* pts_tasks_exit() keeps the module's code in place until this function has returned. */
	module_put(THIS_MODULE);
}

/*
 * The wrapper pins the module until the mm is freed, and another process, such as a
 * parent waiting in vfork, can keep this mm alive.  So have the task unwrap it as it
 * exits.  If that cannot be queued, the module stays pinned until the other process
 * lets go.
 */
static void queue_unwrap(struct mm_struct *mm)
{
	struct unwrap *unwrap = kmalloc(sizeof(*unwrap), GFP_NOWAIT | __GFP_NOWARN);

	if (!unwrap)
		return;
	unwrap->mm = mm;
	if (pts_task_work_add(current, &unwrap->work, unwrap_binfmt)) {
		kfree(unwrap);
		return;
	}
	mmgrab(mm);
	__module_get(THIS_MODULE);
}

static bool process_is_recorded(void)
{
	struct task_struct *thread;
	bool found = false;

	if (pts_whole_is_recorded())
		return true;
	rcu_read_lock();
	for_each_thread(current, thread) {
		found = pts_registry_find_task(thread);
		if (found)
			break;
	}
	rcu_read_unlock();
	return found;
}

/*
 * The last tracepoint before a core dump, in the thread that will write it.  Runs
 * under siglock, and cannot sleep.
 */
static void probe_signal(void *data, int signal, struct kernel_siginfo *info,
			 struct k_sigaction *action)
{
	lockdep_assert_held(&current->sighand->siglock);

	if (!sig_kernel_coredump(signal) || action->sa.sa_handler != SIG_DFL || !current->mm ||
	    !process_is_recorded() || !try_module_get(THIS_MODULE))
		return;
	spin_lock(&wrapper_lock);
	wrap_binfmt(current->mm);
	spin_unlock(&wrapper_lock);
	if (atomic_read(&current->mm->mm_users) > get_nr_threads(current))
		queue_unwrap(current->mm);
	module_put(THIS_MODULE);
}

static struct pts_tracepoint tracepoint = { "signal_deliver", probe_signal };

int pts_coredump_init(void)
{
	check_trace_callback_type_signal_deliver(probe_signal);
	return pts_tracepoint_attach_all(&tracepoint, 1, NULL);
}

void pts_coredump_exit(void)
{
	pts_tracepoint_detach_all(&tracepoint, 1);
}
