// SPDX-License-Identifier: GPL-2.0
/*
 * A crash handler that writes a log overwrites the way to the fault.  So the trace is copied
 * whenever a fault goes to a handler.  Some programs take thousands on purpose, so each copy
 * replaces the last, unless that one's handler is still running, and only what is new is
 * copied.
 *
 * Relies on the tracepoint signal_deliver firing before the kernel changes the registers for
 * the handler, and on task work that is queued there running before the handler does.
 */
#include <linux/lockdep.h>
#include <linux/module.h>
#include <linux/sched/clock.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <asm/sigframe.h>
#include <trace/events/signal.h>

#include "compat/tracepoint.h"
#include "filter/filter.h"
#include "record/jobs.h"
#include "record/machine/whole.h"
#include "record/pt_scan.h"
#include "record/registry.h"
#include "record/share.h"

#define KEPT_SIGNALS                                                              \
	(sigmask(SIGSEGV) | sigmask(SIGBUS) | sigmask(SIGILL) | sigmask(SIGFPE) | \
	 sigmask(SIGTRAP) | sigmask(SIGSYS) | sigmask(SIGABRT))

/* Up to this much new trace is copied with interrupts off, which spares a pause. */
#define QUICK_SIZE SZ_16K

/* abort() raises its signal again, from within this many bytes of the same stack pointer. */
#define ABORT_FRAMES_SIZE 256

static void read_registers(struct pts_fault *fault, struct task_struct *task)
{
	struct pt_regs *regs = task_pt_regs(task);

	pts_copy_registers(fault->registers, regs);
	fault->ip = regs->ip;
	fault->is_32bit = !user_64bit_mode(regs);
}

/* Does the memory of @task at @address hold the @size bytes of @value?  May sleep. */
static bool memory_holds(struct task_struct *task, unsigned long address, u64 value, int size)
{
	u64 found = 0;

	if (task == current ? copy_from_user(&found, (void __user *)address, size) :
			      access_process_vm(task, address, &found, size, 0) != size)
		return false;
	return found == value;
}

/*
 * Is the handler of @kept running, in a @task whose stack pointer is @sp?  Nothing tells us
 * when a handler returns or jumps out, but while it runs its frame is above @sp, and intact.
 * A later, deeper call may happen to leave that frame alone, so a reader checks again.
 */
static bool handler_is_running(const struct pts_kept *kept, struct task_struct *task,
			       unsigned long sp)
{
	const struct ptsnap_kept *note = &kept->note;

	if (sp > note->frame || sp < kept->handler.stack ||
	    !memory_holds(task, note->frame, kept->handler.first_word, sizeof(u32)))
		return false;
	return (note->flags & PTSNAP_KEPT_32BIT) ||
	       memory_holds(task, note->frame + offsetof(struct rt_sigframe, uc.uc_mcontext.sp),
			    note->registers[PTS_SP], sizeof(u64));
}

/* Has the handler of @kept returned, for the thread to take the same signal again @now? */
static bool came_again(const struct pts_kept *kept, const struct pts_fault *now)
{
	const struct ptsnap_kept *note = &kept->note;

	if (note->signal == SIGABRT)
		return abs((long)(now->registers[PTS_SP] - note->registers[PTS_SP])) <
		       ABORT_FRAMES_SIZE;
	return now->ip == note->ip &&
	       !memcmp(now->registers, note->registers, sizeof(note->registers));
}

/*
 * Set @new to the trace since the last copy into @kept.  Returns false if the ring has come
 * all the way round since then.  Nothing counts its laps, but the trace went on from that
 * copy with a timestamp, which a lap would have overwritten.
 */
static bool find_new_trace(const struct pts_kept *kept, const struct pts_ring *ring,
			   struct pts_span *new)
{
	size_t head = READ_ONCE(ring->control->aux_head);
	u64 time;

	*new = (struct pts_span){ ring, kept->resumed.head,
				  (head - kept->resumed.head) & (ring->size - 1) };
	time = pts_pt_scan_first_time(new);
	/* The packet may be a little late, and no lap takes less than a cycle for each byte. */
	return time && kept->resumed.latest &&
	       ((time - kept->resumed.earliest) & PTS_TSC_BITS) <=
		       kept->resumed.latest - kept->resumed.earliest + ring->size;
}

static void note_resumption(struct pts_kept *kept, const struct pts_ring *ring)
{
	kept->resumed.head = READ_ONCE(ring->control->aux_head);
	kept->resumed.earliest = rdtsc_ordered();
}

/* Bring @kept up to date if that is quick, and return whether it was. */
static bool copy_quickly(struct pts_kept *kept, struct pts_events *events)
{
	const struct pts_ring *ring = &events->ring[PTSNAP_BUFFER_PT];
	bool copied = false;
	struct pts_span new;

	local_irq_disable();
	if (pts_events_set_stopped(events, true)) {
		copied = find_new_trace(kept, ring, &new) && new.size <= QUICK_SIZE;
		if (copied) {
			pts_kept_append(&kept->buffers[PTSNAP_BUFFER_PT], new);
			note_resumption(kept, ring);
		}
		pts_events_set_stopped(events, false);
	}
	if (copied)
		kept->resumed.latest = rdtsc_ordered();
	local_irq_enable();
	return copied;
}

static void copy_slowly(struct pts_kept *kept, struct pts_events *events)
{
	const struct pts_ring *ring = &events->ring[PTSNAP_BUFFER_PT];
	struct pts_span new;

	pts_events_pause(events);
	if (find_new_trace(kept, ring, &new))
		pts_kept_append(&kept->buffers[PTSNAP_BUFFER_PT], new);
	else
		pts_kept_replace(&kept->buffers[PTSNAP_BUFFER_PT], pts_span_of_trace(ring));
	note_resumption(kept, ring);
	pts_events_resume(events);
	kept->resumed.latest = rdtsc_ordered();
}

/*
 * Cut the chain down to @depth faults, and return the copy to fill with the next, or NULL.
 * If it has no room for the trace of @events, the registers are still worth keeping.
 */
static struct pts_kept *prepare_copy(struct pts_recorder *recorder, struct pts_events *events,
				     unsigned int depth)
{
	struct pts_kept **kept = &recorder->faults.kept[depth];
	struct pts_kept_buffer *buffer;
	size_t size;

	spin_lock(&recorder->lock);
	recorder->faults.count = depth;
	spin_unlock(&recorder->lock);

	/* A snapshot may still be reading the old one. */
	if (!*kept || kref_read(&(*kept)->kref) > 1) {
		pts_kept_put(*kept);
		*kept = pts_kept_create(&recorder->target, PTSNAP_KEPT_SIGNAL);
		if (!*kept)
			return NULL;
	}
	buffer = &(*kept)->buffers[PTSNAP_BUFFER_PT];
	if (buffer->ring.size || !events)
		return *kept;
	size = min_t(size_t, events->ring[PTSNAP_BUFFER_PT].size,
		     pts_share_pages(&recorder->target) * PAGE_SIZE);
	if (pts_kept_reserve(buffer, &recorder->target, size, NULL) &&
	    pts_share_make_room(recorder))
		pts_kept_reserve(buffer, &recorder->target, min(size, PTS_KEPT_MIN_SIZE), NULL);
	return *kept;
}

static void describe(struct pts_kept *kept, const struct pts_fault *fault, unsigned long frame)
{
	struct ptsnap_kept *note = &kept->note;

	note->flags = fault->is_32bit ? PTSNAP_KEPT_32BIT : 0;
	note->time = local_clock();
	note->signal = fault->signal;
	note->code = fault->code;
	note->address = fault->address;
	note->frame = frame;
	note->ip = fault->ip;
	memcpy(note->registers, fault->registers, sizeof(note->registers));
	pts_kept_set_cred(kept, current_cred());
	kept->handler.stack = __on_sig_stack(frame) ? current->sas_ss_sp : 0;
	if (get_user(kept->handler.first_word, (u32 __user *)frame))
		kept->handler.first_word = 0;
}

/* The job of a thread that is about to enter a signal's handler.  May sleep. */
void pts_faults_keep(struct pts_recorder *recorder)
{
	bool from_machine = recorder->target.session->is_share;
	struct pts_faults *faults = &recorder->faults;
	struct pt_regs *regs = current_pt_regs();
	unsigned int depth = faults->count;
	struct pts_events *events;
	struct pts_kept *kept;

	/* If the kernel could not make the signal's frame, the thread dies at the fault. */
	if (regs->ip != faults->next.handler)
		return;
	/* The new frame may have replaced an old one, and look just like it. */
	while (depth && (faults->kept[depth - 1]->note.frame == regs->sp ||
			 !handler_is_running(faults->kept[depth - 1], current,
					     faults->next.registers[PTS_SP])))
		depth--;
	depth = min(depth, PTS_MAX_FAULTS - 1U);

	events = pts_recorder_get_events(recorder);
	kept = events || from_machine ? prepare_copy(recorder, events, depth) : NULL;
	if (kept) {
		describe(kept, &faults->next, regs->sp);
		if (from_machine)
			pts_whole_keep_fault(kept, &recorder->target);
		else if (kept->buffers[PTSNAP_BUFFER_PT].ring.size && !copy_quickly(kept, events))
			copy_slowly(kept, events);
		/* pts_faults_get() must not see the count before the copy. */
		smp_store_release(&faults->count, depth + 1);
	}
	pts_events_put(events);
}

/* Drop a thread's faults, at its exec or once it has gone.  Does not sleep. */
void pts_faults_forget(struct pts_recorder *recorder)
{
	int i;

	spin_lock(&recorder->lock);
	recorder->faults.count = 0;
	for (i = 0; i < PTS_MAX_FAULTS; i++) {
		pts_kept_put(recorder->faults.kept[i]);
		recorder->faults.kept[i] = NULL;
	}
	spin_unlock(&recorder->lock);
}

/*
 * Fill @kept with references to the faults that a thread has not got past, outermost first,
 * and return how many.  The thread is in the kernel, or has only just left it.  If it is
 * dying, give @returned, which is set if the last handler has returned.  May sleep.
 */
unsigned int pts_faults_get(struct pts_recorder *recorder, struct pts_kept **kept, bool *returned)
{
	struct task_struct *task = recorder->target.task;
	unsigned int i, count, found = 0;
	struct pts_fault now;
	bool alive;

	if (!task || !READ_ONCE(recorder->faults.count))
		return 0;
	/* A thread's registers are on its stack, which stays until it has let go of its mm. */
	task_lock(task);
	alive = task->mm;
	if (alive)
		read_registers(&now, task);
	task_unlock(task);
	if (!alive)
		return 0;

	spin_lock(&recorder->lock);
	/* This pairs with the release in pts_faults_keep(). */
	count = smp_load_acquire(&recorder->faults.count);
	for (i = 0; i < count; i++) {
		kept[i] = recorder->faults.kept[i];
		kref_get(&kept[i]->kref);
	}
	spin_unlock(&recorder->lock);

	for (i = count; i--;) {
		if (returned && !found && came_again(kept[i], &now)) {
			*returned = true;
		} else if (!handler_is_running(kept[i], task, now.registers[PTS_SP])) {
			pts_kept_put(kept[i]);
			memmove(kept + i, kept + i + 1, found * sizeof(*kept));
			continue;
		}
		now.registers[PTS_SP] = kept[i]->note.registers[PTS_SP];
		found++;
	}
	return found;
}

static void note_fault(struct pts_fault *fault, int signal, const struct kernel_siginfo *info,
		       const struct k_sigaction *action)
{
	read_registers(fault, current);
	fault->signal = signal;
	fault->code = info->si_code;
	fault->address = info->si_code > 0 ? (unsigned long)info->si_addr : 0;
	fault->handler = (unsigned long)action->sa.sa_handler;
}

/* While the whole machine is recorded, a thread gets a recorder at its first fault. */
struct first_fault {
	struct callback_head work;
	struct pts_fault fault;
};

/* Task work, in a thread that is about to enter a signal's handler, or to exit.  May sleep. */
static void keep_first(struct callback_head *work)
{
	struct first_fault *first = container_of(work, struct first_fault, work);
	struct pts_recorder *recorder = NULL;

	if (!(current->flags & PF_EXITING))
		recorder = pts_whole_register_current();
	if (recorder) {
		recorder->faults.next = first->fault;
		pts_faults_keep(recorder);
	}
	pts_recorder_put(recorder);
	kfree(first);
	/* pts_tasks_exit() keeps the module's code in place until this function has returned. */
	module_put(THIS_MODULE);
}

static void queue_first(int signal, const struct kernel_siginfo *info,
			const struct k_sigaction *action)
{
	struct first_fault *first = kmalloc(sizeof(*first), GFP_NOWAIT | __GFP_NOWARN);

	if (first && try_module_get(THIS_MODULE)) {
		note_fault(&first->fault, signal, info, action);
		if (!pts_task_work_add(current, &first->work, keep_first))
			return;
		module_put(THIS_MODULE);
	}
	kfree(first);
}

/* Runs under siglock, in the thread that takes the signal, and cannot sleep. */
static void probe_signal(void *data, int signal, struct kernel_siginfo *info,
			 struct k_sigaction *action)
{
	struct pts_recorder *recorder;

	if (!siginmask(signal, KEPT_SIGNALS) || action->sa.sa_handler == SIG_DFL ||
	    action->sa.sa_handler == SIG_IGN)
		return;
	recorder = pts_registry_get_task(current);
	if (recorder && recorder->target.session->attr.exclude_kernel) {
		note_fault(&recorder->faults.next, signal, info, action);
		pts_jobs_request(recorder, PTS_JOB_KEEP_FAULT);
	} else if (!recorder && pts_whole_is_recorded()) {
		queue_first(signal, info, action);
	}
	pts_recorder_put(recorder);
}

static struct pts_tracepoint tracepoint = { "signal_deliver", probe_signal };

int pts_faults_init(void)
{
	check_trace_callback_type_signal_deliver(probe_signal);
	return pts_tracepoint_attach_all(&tracepoint, 1, NULL);
}

void pts_faults_exit(void)
{
	pts_tracepoint_detach_all(&tracepoint, 1);
}
