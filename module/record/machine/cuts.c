// SPDX-License-Identifier: GPL-2.0
/*
 * A cut stops this CPU's trace, reads where it has got to, and starts it again with a PSB (SDM
 * volume 3, "Flushing Trace Output" and "IA32_RTIT_STATUS MSR").  All copying is done in between,
 * so nothing can overwrite what is being copied.  A cut takes no lock that it would wait for, and
 * allocates nothing.
 *
 * Relies on the driver not noticing that, and on its event's state saying whether the registers
 * are ours.
 *
 * Unless a function says otherwise, it runs in any context but NMI, with interrupts off.
 */
#include <linux/lockdep.h>
#include <linux/percpu.h>
#include <linux/slab.h>

#include "filter/filter.h"
#include "record/machine/cuts.h"
#include "record/machine/slots.h"
#include "record/machine/switches.h"
#include "record/pt_output.h"
#include "record/pt_scan.h"

/* A switch and a system call take about 500 bytes, so this many stretches fill a default ring. */
#define LOG_ENTRIES 2048

/* A stretch in a ring.  @end is a position: it counts the bytes that the CPU has written. */
struct entry {
	struct pts_stretch stretch;
	u64 end;
};

/**
 * struct cpu_cuts - one CPU's stretches.  While it is watched, only that CPU changes this.
 * @events: its events, or NULL if it is not watched
 * @open: the stretch that is being written
 * @position: where that began; its low bits are the offset in the ring
 * @started: the TSC once the trace had started there, or 0 if it did not start
 * @log: the last LOG_ENTRIES stretches that had an owner
 * @nr_logged: how many there have been
 * @in_progress: a cut has the PT unit
 * @after: what an NMI has asked to be called once that cut is done
 */
struct cpu_cuts {
	struct pts_events __rcu *events;
	struct pts_stretch open;
	u64 position;
	u64 started;
	struct entry *log;
	u64 nr_logged;
	bool in_progress;
	void (*after)(void);
};

static DEFINE_PER_CPU(struct cpu_cuts, cpus);
static u8 epoch;

DEFINE_MUTEX(pts_cuts_lock);

static struct entry *entry_at(const struct cpu_cuts *cpu, u64 number)
{
	return &cpu->log[number % LOG_ENTRIES];
}

/* What the ring still has of @entry. */
static struct pts_span bytes_of(const struct cpu_cuts *cpu, const struct pts_ring *ring,
				const struct entry *entry)
{
	u64 age = min_t(u64, cpu->position - entry->end, ring->size);
	size_t size = min_t(size_t, entry->stretch.size, ring->size - age);

	return (struct pts_span){ ring, entry->end - size, size };
}

/*
 * Nothing counts the ring's laps.  But a stretch begins with its timestamp, which a lap would have
 * overwritten, and no lap takes less than a cycle for each byte.
 */
static bool has_lapped(const struct cpu_cuts *cpu, const struct pts_ring *ring, u64 now)
{
	u64 first = cpu->open.first_tsc, time;

	if (now - first < ring->size)
		return false;
	time = pts_pt_scan_first_time(&(struct pts_span){ ring, cpu->position, ring->size });
	return !cpu->started || ((time - first) & PTS_TSC_BITS) > cpu->started - first + ring->size;
}

/* Move the position to where the stopped trace has got, and return how far that is. */
static u64 advance(struct cpu_cuts *cpu, const struct pts_ring *ring, u64 control, u64 now)
{
	size_t head = cpu->position & (ring->size - 1);
	bool found = true;
	u64 size;

	if (cpu->in_progress)
		found = pts_ring_find_address(
			ring,
			pts_pt_output_address(control, native_rdmsrq(MSR_IA32_RTIT_OUTPUT_BASE),
					      native_rdmsrq(MSR_IA32_RTIT_OUTPUT_MASK)),
			&head);
	else
		head = READ_ONCE(ring->control->aux_head);

	size = (head - cpu->position) & (ring->size - 1);
	if (!found || ((size || cpu->started) && has_lapped(cpu, ring, now)))
		size += ring->size;
	cpu->position += size;
	/* With no head, nothing in the ring can be placed. */
	if (!found)
		cpu->open.owner.tid = 0;
	return size;
}

static void log_stretch(struct cpu_cuts *cpu, const struct pts_ring *ring, u64 size)
{
	struct entry *entry = entry_at(cpu, cpu->nr_logged++);
	struct pts_stretch *stretch = &entry->stretch;
	struct pts_slot *slot;

	*stretch = cpu->open;
	if (stretch->flags & PTS_STRETCH_HIDDEN)
		size = 0;
	if (size > ring->size)
		stretch->flags |= PTS_STRETCH_TORN;
	stretch->size = min_t(u64, size, ring->size);
	entry->end = cpu->position;

	slot = pts_slots_claim(&stretch->owner, PTS_USE_ALIVE);
	if (slot) {
		pts_tape_append(&slot->tape, stretch, bytes_of(cpu, ring, entry));
		pts_slot_unlock(slot);
	}
}

/* The end of the last stretch on @tape, or 0. */
static u64 newest_time(const struct pts_kept_buffer *tape)
{
	struct pts_span rest = tape->span, bytes;
	struct pts_stretch newest;

	if (!pts_tape_take_newest(&rest, &newest, &bytes) || newest.epoch != READ_ONCE(epoch))
		return 0;
	return newest.last_tsc;
}

/*
 * Append to @tape what the thread's slot has from after @since, except for what this CPU ran from
 * @own_since on.
 */
static void copy_slot(struct pts_kept_buffer *tape, const struct pts_owner *thread, u64 since,
		      u64 own_since)
{
	struct pts_slot *slot = pts_slots_find(thread, PTS_USE_ALIVE);
	struct pts_span rest, bytes;
	struct pts_stretch stretch;

	if (!slot)
		return;
	rest = slot->tape.span;
	while (pts_tape_take_newest(&rest, &stretch, &bytes) && stretch.last_tsc > since)
		if (stretch.cpu != smp_processor_id() || stretch.first_tsc < own_since)
			pts_tape_append(tape, &stretch, bytes);
	pts_slot_unlock(slot);
}

/**
 * struct choice - the stretches in a ring that are to be copied
 * @first: the number of the oldest
 * @first_size: how much of that one has room
 * @whole_since: when the oldest began that is copied whole
 */
struct choice {
	u64 first;
	size_t first_size;
	u64 whole_since;
};

/* Choose the newest stretches of @reader from after @since, as far as @room goes. */
static struct choice choose(const struct cpu_cuts *cpu, const struct pts_ring *ring,
			    const struct pts_owner *reader, u64 since, size_t room)
{
	u64 number = cpu->nr_logged, oldest = number - min_t(u64, number, LOG_ENTRIES);
	struct choice choice = { number, 0, U64_MAX };
	const struct entry *entry;

	while (number > oldest && room > sizeof(entry->stretch)) {
		entry = entry_at(cpu, --number);
		if (entry->stretch.last_tsc <= since || cpu->position - entry->end >= ring->size)
			break;
		if (!pts_owner_matches(&entry->stretch.owner, reader))
			continue;
		room -= sizeof(entry->stretch);
		choice.first = number;
		choice.first_size = min(bytes_of(cpu, ring, entry).size, room);
		room -= choice.first_size;
		if (choice.first_size == entry->stretch.size)
			choice.whole_since = entry->stretch.first_tsc;
	}
	return choice;
}

static void copy_stretches(const struct cpu_cuts *cpu, const struct pts_ring *ring,
			   struct pts_kept_buffer *tape, const struct pts_owner *process)
{
	struct pts_owner reader = process ? *process : pts_owner_of(current);
	size_t room = tape->ring.size;
	u64 number, since = newest_time(tape);
	struct choice choice;
	const struct entry *entry;
	struct pts_span bytes;

	/* The slot has what the thread ran last on other CPUs, or before the ring's oldest byte. */
	if (!process)
		room -= min_t(size_t, room / 2, PTS_SMALL_SLOT_SIZE);
	choice = choose(cpu, ring, &reader, since, room);
	if (!process)
		copy_slot(tape, &reader, since, choice.whole_since);

	for (number = choice.first; number < cpu->nr_logged; number++) {
		entry = entry_at(cpu, number);
		if (!pts_owner_matches(&entry->stretch.owner, &reader))
			continue;
		bytes = bytes_of(cpu, ring, entry);
		if (number == choice.first)
			pts_span_keep_newest(&bytes, choice.first_size);
		pts_tape_append(tape, &entry->stretch, bytes);
	}
}

static bool has_user_mode(const struct task_struct *task)
{
	return !(task->flags & (PF_NO_USER_MODE | PF_EXITING | PF_SIGNALED));
}

static void open_stretch(struct cpu_cuts *cpu, const struct pts_cut *cut, u64 now)
{
	const struct task_struct *task = cut->next ?: current;
	struct pts_stretch *open = &cpu->open;

	open->owner.tid = 0;
	open->first_tsc = now;
	open->flags = cut->begins;
	if (!has_user_mode(task))
		return;
	open->owner = pts_owner_of(task);
	if (cut->cred)
		open->owner.rights = pts_rights_of(cut->cred);
	open->switches = pts_switches_of(task);
	open->epoch = READ_ONCE(epoch);
}

/* An NMI may come at any point of a cut, so the compiler must keep the order. */
static void set_in_progress(struct cpu_cuts *cpu, bool value)
{
	barrier();
	WRITE_ONCE(cpu->in_progress, value);
	barrier();
}

/*
 * Cut this CPU's trace, if it is watched, and return the size of the stretch that ended.  The writes
 * to the register are inline, so that the trace goes on in the function that it left.
 */
size_t pts_cut(const struct pts_cut *cut)
{
	struct cpu_cuts *cpu = this_cpu_ptr(&cpus);
	struct pts_events *events = rcu_dereference_sched(cpu->events);
	const struct perf_event *event;
	const struct pts_ring *ring;
	u64 control = 0, now, size;

	lockdep_assert_irqs_disabled();

	if (!events)
		return 0;
	event = events->event[PTSNAP_BUFFER_PT];
	ring = &events->ring[PTSNAP_BUFFER_PT];
	if (event->state == PERF_EVENT_STATE_ACTIVE && !(event->hw.state & PERF_HES_STOPPED)) {
		set_in_progress(cpu, true);
		control = native_rdmsrq(MSR_IA32_RTIT_CTL);
	}
	if (control & RTIT_CTL_TRACEEN) {
		native_wrmsrq(MSR_IA32_RTIT_CTL, control & ~RTIT_CTL_TRACEEN);
		/* The SDM asks for a fence before anybody reads the packets. */
		wmb();
	}

	now = rdtsc_ordered();
	size = advance(cpu, ring, control, now);
	cpu->open.last_tsc = now;
	cpu->open.flags |= cut->ends | (control & RTIT_CTL_TRACEEN ? 0 : PTS_STRETCH_CUT_SHORT);
	if (cpu->open.owner.tid)
		log_stretch(cpu, ring, size);
	if (cut->tape)
		copy_stretches(cpu, ring, cut->tape, cut->reader);
	open_stretch(cpu, cut, now);

	if (control & RTIT_CTL_TRACEEN) {
		native_wrmsrq(MSR_IA32_RTIT_STATUS,
			      native_rdmsrq(MSR_IA32_RTIT_STATUS) & ~RTIT_STATUS_BYTECNT);
		native_wrmsrq(MSR_IA32_RTIT_CTL, control);
		cpu->started = rdtsc_ordered();
	} else {
		cpu->open.flags |= PTS_STRETCH_TORN;
		cpu->started = 0;
	}
	set_in_progress(cpu, false);
	if (unlikely(READ_ONCE(cpu->after)))
		xchg(&cpu->after, NULL)();
	return size;
}

/* Cut at a switch to @next, unless neither task has a user mode, and record the switch. */
void pts_cuts_switch(const struct task_struct *next)
{
	struct pts_events *events = rcu_dereference_sched(this_cpu_ptr(&cpus)->events);

	if (!events)
		return;
	if (this_cpu_read(cpus.open.owner.tid) || has_user_mode(next))
		pts_cut(&(struct pts_cut){ .next = next,
					   .ends = PTS_STRETCH_SWITCHED_OUT,
					   .begins = PTS_STRETCH_SWITCHED_IN });
	pts_switches_add(events, next);
}

/* Hide the current thread's trace up to the next cut, or stop doing so. */
void pts_cuts_set_hidden(bool hidden)
{
	if (hidden != !!(this_cpu_read(cpus.open.flags) & PTS_STRETCH_HIDDEN))
		pts_cut(&(struct pts_cut){ .begins = hidden ? PTS_STRETCH_HIDDEN : 0 });
}

/* The stretch that this CPU is writing. */
const struct pts_stretch *pts_cuts_current(void)
{
	return this_cpu_ptr(&cpus.open);
}

/* Nobody will want the stretch that this CPU is writing. */
void pts_cuts_disown(void)
{
	this_cpu_write(cpus.open.owner.tid, 0);
}

/*
 * Has the caller interrupted a cut?  The output registers are then ours even if the trace is
 * stopped, and the cut may yet start it again.  Any context.
 */
bool pts_cuts_in_progress(void)
{
	return this_cpu_read(cpus.in_progress);
}

/* Have the cut that is in progress call @function as it ends.  Any context. */
void pts_cuts_call_after(void (*function)(void))
{
	this_cpu_write(cpus.after, function);
}

/* Runs in an IPI, which may have interrupted a hidden stretch. */
static void cut_here(void *data)
{
	struct pts_cut *cut = data;

	cut->begins = this_cpu_read(cpus.open.flags) & PTS_STRETCH_HIDDEN;
	pts_cut(cut);
}

static bool may_have_run(const struct cpu_cuts *cpu, pid_t tgid)
{
	unsigned int i;

	/* A hint, which spares most CPUs an IPI. */
	if (data_race(cpu->open.owner.tgid) == tgid)
		return true;
	/* A stretch is in the log before another is opened. */
	smp_rmb();
	for (i = 0; i < LOG_ENTRIES; i++)
		/* An entry that is being replaced is lost anyway. */
		if (data_race(cpu->log[i].stretch.owner.tgid) == tgid)
			return true;
	return false;
}

/* The events of @cpu, or NULL if it is not watched. */
struct pts_events *pts_cuts_events(int cpu)
{
	return rcu_dereference_protected(per_cpu(cpus, cpu).events,
					 lockdep_is_held(&pts_cuts_lock));
}

/* Have @cpu append its stretches of @reader to @tape.  May sleep. */
void pts_cuts_copy(int cpu, const struct pts_owner *reader, struct pts_kept_buffer *tape)
{
	struct pts_cut cut = { .tape = tape, .reader = reader };

	if (pts_cuts_events(cpu) && may_have_run(per_cpu_ptr(&cpus, cpu), reader->tgid))
		smp_call_function_single(cpu, cut_here, &cut, true);
}

u8 pts_cuts_epoch(void)
{
	return READ_ONCE(epoch);
}

/* The TSC was reset, so no stretch so far can be dated.  Any context. */
void pts_cuts_new_epoch(void)
{
	WRITE_ONCE(epoch, epoch + 1);
}

/* The bytes that pts_cuts_watch() allocates. */
size_t pts_cuts_log_size(void)
{
	return LOG_ENTRIES * sizeof(struct entry);
}

/* Cut the trace that @events will make of @cpu.  Returns 0 or a negative errno.  May sleep. */
int pts_cuts_watch(int cpu, struct pts_events *events)
{
	struct entry *log = kvzalloc_node(pts_cuts_log_size(), GFP_KERNEL, cpu_to_node(cpu));
	struct cpu_cuts *state = per_cpu_ptr(&cpus, cpu);
	int err = log ? 0 : -ENOMEM;

	mutex_lock(&pts_cuts_lock);
	if (pts_cuts_events(cpu))
		err = -EBUSY;
	if (!err) {
		*state = (struct cpu_cuts){ .log = log, .open.cpu = cpu };
		rcu_assign_pointer(state->events, events);
	}
	mutex_unlock(&pts_cuts_lock);
	if (err)
		kvfree(log);
	return err;
}

/* Give a stretch to the task on @cpu, whose trace has started.  It may never switch.  May sleep. */
void pts_cuts_begin(int cpu)
{
	smp_call_function_single(cpu, cut_here, &(struct pts_cut){}, true);
}

/* Undo pts_cuts_watch(), if it was called for @events.  May sleep. */
void pts_cuts_unwatch(const struct pts_events *events)
{
	const struct perf_event *event = events->event[PTSNAP_BUFFER_PT];
	struct cpu_cuts *state;

	if (!event || event->cpu < 0)
		return;
	state = per_cpu_ptr(&cpus, event->cpu);
	mutex_lock(&pts_cuts_lock);
	if (pts_cuts_events(event->cpu) == events) {
		RCU_INIT_POINTER(state->events, NULL);
		synchronize_rcu_expedited();
		kvfree(state->log);
		*state = (struct cpu_cuts){};
	}
	mutex_unlock(&pts_cuts_lock);
}
