// SPDX-License-Identifier: GPL-2.0
/*
 * A soft lockup is reported after 20 seconds, when the ring has long held only the loop.  So
 * the timer interrupt follows each CPU's *stay*: its time in the kernel with no task switch
 * and no return to user mode.  Just before the ring would lose the start of a stay, it is
 * copied, once.  If the stay then lasts a second, it is a stall, and dumps get the copy.
 *
 * No timer is added, so an idle CPU sleeps on.  An interrupt cannot allocate, so the CPUs
 * share a few spare buffers, which go to those that stall first.
 *
 * Relies on the tracepoint local_timer_entry, as hold.c does, and on a task clearing
 * TIF_NOTIFY_RESUME on its way to user mode or to a guest.
 */
#include <linux/percpu.h>
#include <linux/sched/clock.h>
#include <linux/sizes.h>
#include <asm/irq_regs.h>
#include <asm/trace/irq_vectors.h>

#include "compat/tracepoint.h"
#include "record/budget.h"
#include "record/pt_output.h"
#include "record/stalls.h"

#define NR_SPARES 4
#define MAX_COPY_SIZE SZ_1M /* it is copied with interrupts off */
#define STALL_NS NSEC_PER_SEC
/* Long system calls are stays too.  This bounds what their copies cost a healthy CPU. */
#define MIN_NS_BETWEEN_COPIES (100 * NSEC_PER_MSEC)
/* A CPU that has gone idle takes no interrupt in which to give its spare back. */
#define STAY_LEASE_NS (50 * NSEC_PER_MSEC)
#define STALL_LEASE_NS (60 * NSEC_PER_SEC)
/* The lease of a spare that is being written, or does not exist. */
#define LOCKED S64_MAX

/**
 * struct spare - a buffer that any CPU may copy its ring into
 * @lease: the time until which a CPU has it.  That CPU knows the value, and so can tell if
 *	another has taken it since.
 * @kept: the buffer, or NULL
 * @provider: the events that it was made with, and goes with
 */
struct spare {
	atomic64_t lease;
	struct pts_kept __rcu *kept;
	const struct pts_events *provider;
};

static struct spare spares[NR_SPARES] = { [0 ... NR_SPARES - 1].lease = ATOMIC64_INIT(LOCKED) };

/* Serialises changes to @kept and @provider.  The locks of the budgets nest inside it. */
static DEFINE_MUTEX(spares_lock);

/**
 * struct stay - what one CPU's timer interrupts have seen
 * @events: the CPU's events, or NULL if it is not recorded
 * @stream: the number of its stream
 * @task: the task that is staying, which is only compared; or NULL
 * @switches: how often that task had been switched out
 * @last_tick: the time of the last interrupt
 * @since: the time of the last interrupt before the stay
 * @first_tick: the time of the first in it
 * @output: the physical address that the trace had reached at @last_tick
 * @written: the bytes of trace since @first_tick
 * @next_copy: the earliest time for another copy
 * @spare: the spare that has this stay's copy, or NULL
 * @lease: the value that this CPU gave its lease
 */
struct stay {
	struct pts_events __rcu *events;
	u64 stream;
	const struct task_struct *task;
	unsigned long switches;
	u64 last_tick, since, first_tick;
	u64 output;
	size_t written;
	u64 next_copy;
	struct spare *spare;
	s64 lease;
};

static DEFINE_PER_CPU(struct stay, stays);

/*
 * Returns the physical address that this CPU's trace has reached, or 0 if it is stopped.  The
 * registers lag a little unless @exact, which stops the trace for an instant.  The writes are
 * inline, so that the trace goes on in the function that it left.
 */
static u64 read_output(bool exact)
{
	u64 control, base, mask;
	bool failed;

	if (rdmsrq_safe(MSR_IA32_RTIT_CTL, &control) || !(control & RTIT_CTL_TRACEEN))
		return 0;
	if (exact)
		native_wrmsrq(MSR_IA32_RTIT_CTL, control & ~RTIT_CTL_TRACEEN);
	failed = rdmsrq_safe(MSR_IA32_RTIT_OUTPUT_BASE, &base) ||
		 rdmsrq_safe(MSR_IA32_RTIT_OUTPUT_MASK, &mask);
	if (exact) {
		/* The SDM asks for a fence before anybody reads the packets. */
		wmb();
		native_wrmsrq(MSR_IA32_RTIT_CTL, control);
	}
	return failed ? 0 : pts_pt_output_address(control, base, mask);
}

/* Lock the spare that has this stay's copy, and return that; or NULL if it has been taken. */
static struct pts_kept *lock_own(struct stay *stay)
{
	if (stay->spare &&
	    atomic64_cmpxchg(&stay->spare->lease, stay->lease, LOCKED) == stay->lease)
		return rcu_dereference_sched(stay->spare->kept);
	stay->spare = NULL;
	return NULL;
}

static void unlock(struct stay *stay, u64 until)
{
	/* No other CPU's lease has this value. */
	stay->lease = until - until % nr_cpu_ids + smp_processor_id();
	atomic64_set_release(&stay->spare->lease, stay->lease);
}

static void invalidate(struct pts_kept *kept)
{
	if (!kept->note.reason)
		return;
	/* This pairs with the barrier in pts_stalls_get(). */
	smp_store_mb(kept->note.reason, PTSNAP_KEPT_NONE);
	pts_kept_update_note(kept);
}

/* Lock a spare that nobody has or is reading, and return its buffer; or NULL. */
static struct pts_kept *lock_any(struct stay *stay, u64 now)
{
	struct pts_kept *kept;
	struct spare *spare;
	s64 lease;

	for (spare = spares; spare < spares + NR_SPARES; spare++) {
		lease = atomic64_read(&spare->lease);
		if (lease >= (s64)now || atomic64_cmpxchg(&spare->lease, lease, LOCKED) != lease)
			continue;
		kept = rcu_dereference_sched(spare->kept);
		invalidate(kept);
		if (kref_read(&kept->kref) == 1) {
			stay->spare = spare;
			return kept;
		}
		atomic64_set_release(&spare->lease, 0);
	}
	return NULL;
}

static void copy_ring(struct stay *stay, const struct pts_ring *ring, u64 now)
{
	struct pts_kept *kept = lock_any(stay, now);
	struct pts_span span;
	size_t head = 0;

	if (!kept)
		return;
	stay->next_copy = now + MIN_NS_BETWEEN_COPIES;
	kept->note.time = local_clock();
	if (!pts_ring_find_address(ring, read_output(true), &head)) {
		unlock(stay, 0);
		stay->spare = NULL;
		return;
	}
	/* The trace of the copying itself overwrites the oldest bytes, so leave those out. */
	span = (struct pts_span){ ring, head + ring->size / 8, ring->size - ring->size / 8 };
	pts_kept_replace(&kept->buffers[PTSNAP_BUFFER_PT], span);
	kept->note.note.stream = stay->stream;
	kept->note.since = stay->since;
	kept->note.cpu = smp_processor_id();
	kept->note.tid = current->pid;
	strscpy_pad(kept->note.comm, current->comm, sizeof(kept->note.comm));
	unlock(stay, local_clock() + STAY_LEASE_NS);
}

/*
 * Would waiting for another tick lose too much of what led to the stay?  It began up to a tick
 * before it was first seen, and a quarter of the copy should come from before that.
 */
static bool copy_is_due(struct stay *stay, const struct pts_ring *ring, u64 now)
{
	size_t room = min_t(size_t, ring->size, MAX_COPY_SIZE) / 8 * 5;
	size_t from = 0, to = 0, step = 0;
	u64 output = read_output(false);

	if (stay->written < room && pts_ring_find_address(ring, stay->output, &from) &&
	    pts_ring_find_address(ring, output, &to))
		step = (to - from) & (ring->size - 1);
	stay->output = output;
	stay->written += step;
	if (stay->written + 2 * step >= room)
		stay->written = room;
	return now >= stay->next_copy &&
	       (stay->written == room || now - stay->first_tick >= STALL_NS);
}

static void continue_stay(struct stay *stay, const struct pts_ring *ring, u64 now)
{
	bool is_stall = now - stay->first_tick >= STALL_NS;
	struct pts_kept *kept = lock_own(stay);

	if (!kept) {
		if (copy_is_due(stay, ring, now))
			copy_ring(stay, ring, now);
		return;
	}
	/* Rewriting the note at every tick would hide the loop among our own calls. */
	if (is_stall && (!kept->note.reason || now - kept->note.until >= STALL_NS)) {
		kept->note.until = now;
		/* pts_stalls_get() must not see the reason before the copy. */
		smp_store_release(&kept->note.reason, PTSNAP_KEPT_STALL);
		pts_kept_update_note(kept);
	}
	unlock(stay, now + (is_stall ? STALL_LEASE_NS : STAY_LEASE_NS));
}

static void end_stay(struct stay *stay)
{
	struct pts_kept *kept = lock_own(stay);

	if (kept) {
		invalidate(kept);
		unlock(stay, 0);
	}
	stay->spare = NULL;
	stay->task = NULL;
}

/* Only a task that has a user mode clears the flag that begin_stay() sets. */
static bool has_left_kernel(void)
{
	return !(current->flags & PF_KTHREAD) && !test_thread_flag(TIF_NOTIFY_RESUME);
}

static void begin_stay(struct stay *stay, u64 now)
{
	stay->task = current;
	stay->switches = current->nvcsw + current->nivcsw;
	stay->since = stay->last_tick;
	stay->first_tick = now;
	stay->output = read_output(false);
	stay->written = 0;
	if (!(current->flags & PF_KTHREAD))
		set_thread_flag(TIF_NOTIFY_RESUME);
}

/* Runs in the local APIC's timer interrupt.  An idle task may poll, but is not stuck. */
static void probe_tick(void *data, int vector)
{
	struct stay *stay = this_cpu_ptr(&stays);
	struct pts_events *events = rcu_dereference_sched(stay->events);
	bool busy;
	u64 now;

	if (!events)
		return;
	now = local_clock();
	busy = !user_mode(get_irq_regs()) && (!is_idle_task(current) || in_serving_softirq());
	if (busy && stay->task == current && stay->switches == current->nvcsw + current->nivcsw &&
	    !has_left_kernel()) {
		continue_stay(stay, &events->ring[PTSNAP_BUFFER_PT], now);
	} else {
		end_stay(stay);
		if (busy)
			begin_stay(stay, now);
	}
	stay->last_tick = now;
}

/* Make @spare, unless the budget is tight: the CPUs that are yet to be recorded come first. */
static void provide(struct spare *spare, const struct pts_target *target,
		    const struct pts_events *events)
{
	size_t size = min_t(size_t, events->ring[PTSNAP_BUFFER_PT].size, MAX_COPY_SIZE);
	struct pts_kept *kept;

	if (pts_budget_percent(target->session->account, target->session->exempt) >= 25)
		return;
	kept = pts_kept_create(target, PTSNAP_KEPT_NONE);
	if (!kept || pts_kept_reserve(&kept->buffers[PTSNAP_BUFFER_PT], target, size, NULL) ||
	    pts_kept_publish(kept)) {
		pts_kept_put(kept);
		return;
	}
	spare->provider = events;
	rcu_assign_pointer(spare->kept, kept);
	atomic64_set_release(&spare->lease, 0);
}

/* Watch the CPU of @target, which @events record, until pts_stalls_unwatch().  May sleep. */
void pts_stalls_watch(const struct pts_target *target, struct pts_events *events)
{
	struct stay *stay = per_cpu_ptr(&stays, target->cpu);
	struct spare *spare = spares;

	mutex_lock(&spares_lock);
	while (spare < spares + NR_SPARES && spare->provider)
		spare++;
	if (spare < spares + NR_SPARES)
		provide(spare, target, events);
	stay->stream = target->id;
	rcu_assign_pointer(stay->events, events);
	mutex_unlock(&spares_lock);
}

static void withdraw(struct spare *spare)
{
	struct pts_kept *kept = rcu_dereference_protected(spare->kept,
							  lockdep_is_held(&spares_lock));

	/* A CPU has it locked only for part of an interrupt. */
	while (atomic64_xchg(&spare->lease, LOCKED) == LOCKED)
		cpu_relax();
	RCU_INIT_POINTER(spare->kept, NULL);
	spare->provider = NULL;
	pts_kept_put(kept);
}

/* Undo pts_stalls_watch(), if it was called for @events.  May sleep. */
void pts_stalls_unwatch(const struct pts_events *events)
{
	const struct perf_event *event = events->event[PTSNAP_BUFFER_PT];
	struct spare *spare;
	struct stay *stay;

	if (!event || event->cpu < 0)
		return;
	stay = per_cpu_ptr(&stays, event->cpu);
	mutex_lock(&spares_lock);
	if (rcu_access_pointer(stay->events) == events) {
		RCU_INIT_POINTER(stay->events, NULL);
		synchronize_rcu_expedited();
		stay->task = NULL;
	}
	for (spare = spares; spare < spares + NR_SPARES; spare++)
		if (spare->provider == events)
			withdraw(spare);
	mutex_unlock(&spares_lock);
}

/*
 * If @target is a CPU that has stalled, return a reference to the copy and set @note, since the
 * copy's own may change.  Otherwise return NULL.  May sleep.
 */
struct pts_kept *pts_stalls_get(const struct pts_target *target, struct ptsnap_kept *note)
{
	struct pts_kept *kept = NULL;
	struct spare *spare;

	mutex_lock(&spares_lock);
	for (spare = spares; spare < spares + NR_SPARES && !kept; spare++) {
		kept = rcu_dereference_protected(spare->kept, lockdep_is_held(&spares_lock));
		if (!kept)
			continue;
		kref_get(&kept->kref);
		/* Either lock_any() sees our reference, or we see that the copy is void. */
		smp_mb__after_atomic();
		/* This pairs with the release in continue_stay(). */
		if (smp_load_acquire(&kept->note.reason) && kept->note.note.stream == target->id) {
			*note = kept->note;
			note->reason = PTSNAP_KEPT_STALL;
		} else {
			pts_kept_put(kept);
			kept = NULL;
		}
	}
	mutex_unlock(&spares_lock);
	return kept;
}

static struct pts_tracepoint tracepoint = { "local_timer_entry", probe_tick };

int pts_stalls_init(void)
{
	check_trace_callback_type_local_timer_entry(probe_tick);
	return pts_tracepoint_attach_all(&tracepoint, 1, NULL);
}

void pts_stalls_exit(void)
{
	pts_tracepoint_detach_all(&tracepoint, 1);
}
