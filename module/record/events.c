// SPDX-License-Identifier: GPL-2.0
/*
 * The perf events behind one stream.  They are ordinary events on the kernel's
 * own driver, so errata and context switches remain the kernel's job.
 *
 * Everything here may sleep, unless it says otherwise.
 */
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/lockdep.h>
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <linux/sched/clock.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "notes/directory.h"
#include "notes/mappings.h"
#include "notes/note.h"
#include "record/events.h"
#include "record/machine/cuts.h"
#include "record/machine/mmaps.h"
#include "record/process.h"
#include "record/reaper.h"
#include "record/share.h"
#include "record/stalls.h"

#define TASK_SIDEBAND_PAGES 4
/* Besides its ring, a buffer has a user page, and PT has a ToPA table. */
#define EXTRA_PAGES 2

/*
 * A new thread needs its own notes of the mappings only if it goes on to exec.  In a
 * process with more VMAs than this we leave them out, or else starting a thread would
 * cost as much as a fork.
 */
#define THREAD_MAX_VMAS 128

static bool shut_down;

/*
 * Fill in a STREAM note's structure for @target, whose @events may be NULL.  The pid
 * and tid are as @ns numbers them.
 */
void pts_events_describe(const struct pts_target *target, const struct pts_events *events,
			 struct pid_namespace *ns, struct ptsnap_stream *stream)
{
	const struct perf_event_attr *attr = &target->session->attr;
	struct task_struct *task = target->task;

	*stream = (struct ptsnap_stream){
		.note.stream = target->id,
		.flags = (attr->exclude_user ? 0 : PTSNAP_STREAM_USER) |
			 (attr->exclude_kernel ? 0 : PTSNAP_STREAM_KERNEL) |
			 (target->session->is_machine ? PTSNAP_STREAM_MACHINE : 0),
		.cpu = target->cpu,
		.pid = task ? task_tgid_nr_ns(task, ns) : -1,
		.tid = task ? task_pid_nr_ns(task, ns) : -1,
		.config = attr->config,
		.sample_type = PTS_SAMPLE_TYPE,
		.start_time = events ? events->start_time : 0,
		.process = task ? target->process->id : 0,
		.ring_size = events ? events->ring[PTSNAP_BUFFER_PT].size : 0,
	};
	if (task)
		get_task_comm(stream->comm, task);
}

/*
 * The number of pages in one of the target's sideband rings, or 0 if it needs no such ring.
 * When its PT ring has had to shrink as far as it can, to @pt_pages, so does a thread's sideband.
 */
static unsigned int sideband_pages(const struct pts_target *target, int buffer,
				   unsigned int pt_pages)
{
	bool smallest = pt_pages == PTS_MIN_PT_PAGES && pt_pages < target->session->nr_pages;

	if (buffer == PTSNAP_BUFFER_PT)
		return 0;
	if (target->task)
		return buffer != PTSNAP_BUFFER_TASKS ? 0 : smallest ? 1 : TASK_SIDEBAND_PAGES;
	if (buffer == PTSNAP_BUFFER_PATCHES && target->session->attr.exclude_kernel)
		return 0;
	return PTS_CPU_SIDEBAND_PAGES;
}

/* The bytes that all of the target's rings take, if its PT ring has @pt_pages. */
static size_t total_size(const struct pts_target *target, unsigned int pt_pages)
{
	size_t nr_pages = pt_pages + EXTRA_PAGES;
	int buffer;

	for (buffer = 0; buffer < PTS_NR_BUFFERS; buffer++)
		if (sideband_pages(target, buffer, pt_pages))
			nr_pages += sideband_pages(target, buffer, pt_pages) + EXTRA_PAGES;
	return nr_pages * PAGE_SIZE + (target->session->is_machine ? pts_cuts_log_size() : 0);
}

/*
 * Each kind of sideband has an event and a ring to itself, or the frequent
 * records would flush out the rare ones.
 */
static void sideband_attr(const struct pts_session *session, int buffer,
			  struct perf_event_attr *attr)
{
	*attr = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(*attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PTS_SAMPLE_TYPE,
		.sample_id_all = 1,
		.write_backward = 1,
		.disabled = 1,
		.exclude_kernel = 1,
	};
	switch (buffer) {
	case PTSNAP_BUFFER_TASKS:
		attr->mmap = !session->attr.exclude_user;
		attr->mmap2 = attr->mmap;
		attr->build_id = attr->mmap;
		attr->comm = 1;
		attr->comm_exec = 1;
		attr->task = 1;
		break;
	case PTSNAP_BUFFER_SWITCHES:
		attr->context_switch = !session->is_machine;
		break;
	case PTSNAP_BUFFER_PATCHES:
		attr->text_poke = 1;
		attr->ksymbol = 1;
		break;
	}
}

/* Create the event for one kind of @buffer, unless it was adopted. */
static int open_event(struct pts_events *events, const struct pts_target *target, int buffer,
		      bool on_exec)
{
	struct perf_event_attr attr = target->session->attr;
	struct perf_event *event;

	if (events->event[buffer])
		return 0;
	if (buffer != PTSNAP_BUFFER_PT)
		sideband_attr(target->session, buffer, &attr);
	attr.enable_on_exec = on_exec;
	event = perf_event_create_kernel_counter(&attr, target->cpu, target->task, NULL, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event);
	/*
	 * Relies on setting this private field as perf_event_open() does.  The kernel leaves
	 * it 0 in an event that a module creates, and the event's records then overlap.
	 */
	event->id_header_size = hweight64(attr.sample_type) * sizeof(u64);
	events->event[buffer] = event;
	return 0;
}

static bool may_halve(const struct pts_session *session, unsigned int pt_pages)
{
	return session->may_shrink && pt_pages > PTS_MIN_PT_PAGES;
}

/* Charge the target's cgroup and the budgets for its rings.  This may lower *@pt_pages. */
static int charge_rings(struct pts_events *events, const struct pts_target *target,
			unsigned int *pt_pages)
{
	int err;

	for (;; *pt_pages /= 2) {
		err = pts_charge_take(&events->charge, target->session, target->task,
				      total_size(target, *pt_pages));
		if (!target->task || !pts_charge_was_refused(err) ||
		    !may_halve(events->session, *pt_pages))
			return err;
	}
}

/*
 * Give the PT event its ring, of *@pt_pages or else of fewer.  A processor whose ToPA
 * tables have a single entry, such as Broadwell, needs the ring in one piece, and a
 * fragmented machine may have no such piece.  perf's limit on locked memory may be near too.
 */
static int map_trace(struct pts_events *events, unsigned int *pt_pages)
{
	struct pts_ring *ring = &events->ring[PTSNAP_BUFFER_PT];
	struct perf_event *event = events->event[PTSNAP_BUFFER_PT];
	struct pts_session *session = events->session;
	int err;

	err = pts_ring_map(ring, event, session->perf_mmap, 0);
	if (err)
		return err;
	for (;;) {
		err = pts_ring_map_aux(ring, event, session->perf_mmap, *pt_pages);
		if ((err != -ENOMEM && err != -EPERM) || !may_halve(session, *pt_pages))
			return err;
		*pt_pages /= 2;
		pts_charge_refund(&events->charge, *pt_pages * PAGE_SIZE);
	}
}

/* Runs with the session's credentials, so that perf charges the locked memory to its creator. */
static int open_buffers(struct pts_events *events, const struct pts_target *target, bool on_exec)
{
	unsigned int nr_pages, pt_pages = pts_share_pages(target);
	const struct cred *own;
	int buffer, err;

	err = charge_rings(events, target, &pt_pages);
	if (err)
		return err;

	own = override_creds(events->session->cred);
	err = open_event(events, target, PTSNAP_BUFFER_PT, on_exec) ?: map_trace(events, &pt_pages);
	for (buffer = 0; buffer < PTS_NR_BUFFERS && !err; buffer++) {
		nr_pages = sideband_pages(target, buffer, pt_pages);
		if (nr_pages)
			err = open_event(events, target, buffer, on_exec) ?:
				      pts_ring_map(&events->ring[buffer], events->event[buffer],
						   events->session->perf_mmap, nr_pages);
	}
	revert_creds(own);
	return err;
}

static int add_mappings(struct pts_events *events, const struct pts_target *target)
{
	struct mm_struct *mm;
	int err = 0;

	mm = target->task ? get_task_mm(target->task) : NULL;
	if (!mm)
		return 0;
	if (thread_group_leader(target->task) || READ_ONCE(mm->map_count) <= THREAD_MAX_VMAS)
		err = pts_mappings_add_notes(&events->mappings, mm, target->id, 0);
	mmput(mm);
	if (err || list_empty(&events->mappings))
		return err;
	return pts_charge_take(&events->mappings_charge, target->session, target->task,
			       pts_note_list_size(&events->mappings));
}

/* Put the notes that a vmcore needs for this stream into the directory. */
static int publish(struct pts_events *events, const struct pts_target *target)
{
	struct pts_note_packer packer = {};
	struct ptsnap_stream stream;
	int buffer, err = 0;

	pts_events_describe(target, events, &init_pid_ns, &stream);
	if (!pts_note_add(&events->vmcore_notes, NT_PTSNAP_STREAM, &stream.note, sizeof(stream),
			  NULL, 0))
		return -ENOMEM;
	for (buffer = 0; buffer < PTS_NR_BUFFERS && !err; buffer++)
		if (events->event[buffer])
			err = pts_ring_add_notes(&events->ring[buffer], &events->vmcore_notes,
						 NT_PTSNAP_RING, target->id, buffer);
	if (err)
		return err;
	pts_note_list_pack(&events->vmcore_notes, &packer);
	pts_note_list_pack(&events->mappings, &packer);
	pts_directory_publish(&events->vmcore_notes);
	pts_directory_publish(&events->mappings);
	events->published = true;
	return 0;
}

/* Runs in the reaper.  Also undoes a pts_events_create() that failed part of the way. */
static void free_events(struct pts_release *release)
{
	struct pts_events *events = container_of(release, struct pts_events, release);
	bool pinned = events->session->pins_module;
	int buffer;

	pts_history_unwatch(events);
	pts_stalls_unwatch(events);
	pts_cuts_unwatch(events);
	if (events->published) {
		pts_directory_withdraw(&events->mappings);
		pts_directory_withdraw(&events->vmcore_notes);
	}
	pts_note_list_free(&events->mappings);
	pts_note_list_free(&events->vmcore_notes);

	for (buffer = 0; buffer < PTS_NR_BUFFERS; buffer++) {
		if (!events->event[buffer])
			continue;
		perf_event_disable(events->event[buffer]);
		pts_ring_unmap(&events->ring[buffer]);
		if (buffer == PTSNAP_BUFFER_PT && events->adopted)
			__fput_sync(events->adopted);
		else
			perf_event_release_kernel(events->event[buffer]);
	}
	pts_charge_release(&events->charge);
	pts_charge_release(&events->mappings_charge);
	if (events->published)
		pts_share_wake_waiting();
	pts_session_put(events->session);
	mutex_destroy(&events->lock);
	kfree(events);
	if (pinned)
		module_put(THIS_MODULE);
}

/*
 * Create @target's events, disabled, and map their rings through the current task's
 * mm.  @adopted, if given, is the file of a user's event to use for PT.  With
 * @on_exec, the target's next exec enables the events.
 *
 * Returns a reference to drop with pts_events_put(), or an ERR_PTR().
 */
struct pts_events *pts_events_create(const struct pts_target *target, struct file *adopted,
				     bool on_exec)
{
	struct pts_events *events;
	int err;

	if (pts_events_are_shut_down())
		return ERR_PTR(-ESHUTDOWN);
	events = kzalloc(sizeof(*events), GFP_KERNEL);
	if (!events)
		return ERR_PTR(-ENOMEM);
	/* The caller has a reference to the module, so taking another cannot fail. */
	if (target->session->pins_module)
		__module_get(THIS_MODULE);
	kref_init(&events->kref);
	events->release.free = free_events;
	INIT_LIST_HEAD(&events->mappings);
	INIT_LIST_HEAD(&events->vmcore_notes);
	mutex_init(&events->lock);
	kref_get(&target->session->kref);
	events->session = target->session;
	events->start_time = local_clock();
	if (adopted) {
		events->adopted = get_file(adopted);
		events->event[PTSNAP_BUFFER_PT] = adopted->private_data;
	}

	err = open_buffers(events, target, on_exec);
	if (!err)
		err = add_mappings(events, target);
	if (!err)
		err = publish(events, target);
	if (!err && target->session->is_machine) {
		pts_mmaps_watch(events);
		err = pts_cuts_watch(target->cpu, events);
	}
	if (err) {
		pts_events_put(events);
		return ERR_PTR(err);
	}
	if (target->task)
		pts_history_watch(events);
	else if (!target->session->attr.exclude_kernel)
		pts_stalls_watch(target, events);
	return events;
}

/*
 * Enable the events whose bits are set in @which: sideband first, so that no traced
 * instruction lacks its mapping.
 */
static void enable(struct pts_events *events, unsigned long which)
{
	int buffer;

	lockdep_assert_held(&events->lock);

	if (pts_events_are_shut_down())
		return;
	for (buffer = PTS_NR_BUFFERS - 1; buffer >= 0; buffer--)
		if (events->event[buffer] && (which & BIT(buffer)))
			perf_event_enable(events->event[buffer]);
}

static void enable_when_resumed(struct pts_events *events, unsigned long which)
{
	if (events->pauses)
		events->paused |= which;
	else
		enable(events, which);
}

/* Start recording or, if the events are paused, have the last resume start it. */
void pts_events_enable(struct pts_events *events)
{
	mutex_lock(&events->lock);
	enable_when_resumed(events, ULONG_MAX);
	mutex_unlock(&events->lock);
}

/* Flush the trace and hold the buffers still, until pts_events_resume().  Pauses nest. */
void pts_events_pause(struct pts_events *events)
{
	struct perf_event *event;
	int buffer;

	mutex_lock(&events->lock);
	events->pauses++;
	for (buffer = 0; buffer < PTS_NR_BUFFERS; buffer++) {
		event = events->event[buffer];
		if (event && READ_ONCE(event->state) >= PERF_EVENT_STATE_INACTIVE) {
			perf_event_disable(event);
			events->paused |= BIT(buffer);
		}
	}
	mutex_unlock(&events->lock);
}

void pts_events_resume(struct pts_events *events)
{
	mutex_lock(&events->lock);
	lockdep_assert(events->pauses);
	if (!--events->pauses) {
		enable(events, events->paused);
		events->paused = 0;
	}
	mutex_unlock(&events->lock);
}

/*
 * Disable the PT event alone, until pts_events_release_trace().  The sideband goes on, since
 * the kernel may be mapping code for the task.
 */
void pts_events_hold_trace(struct pts_events *events)
{
	struct perf_event *event = events->event[PTSNAP_BUFFER_PT];

	mutex_lock(&events->lock);
	if (READ_ONCE(event->state) >= PERF_EVENT_STATE_INACTIVE) {
		perf_event_disable(event);
		events->held = true;
	}
	mutex_unlock(&events->lock);
}

void pts_events_release_trace(struct pts_events *events)
{
	mutex_lock(&events->lock);
	if (events->held)
		enable_when_resumed(events, BIT(PTSNAP_BUFFER_PT));
	events->held = false;
	mutex_unlock(&events->lock);
}

/*
 * Stop or start the current task's trace, far more cheaply than a pause does.  A task switch
 * starts it too.  Returns false if it was so already, or is disabled.  Call with interrupts
 * off.
 *
 * Relies on the driver's ->stop() and ->start() being safe to call with interrupts off on the
 * event's CPU, as perf calls them.
 */
bool pts_events_set_stopped(struct pts_events *events, bool stop)
{
	struct perf_event *event = events->event[PTSNAP_BUFFER_PT];

	if (READ_ONCE(event->state) != PERF_EVENT_STATE_ACTIVE ||
	    stop == !!(event->hw.state & PERF_HES_STOPPED))
		return false;
	if (stop)
		event->pmu->stop(event, PERF_EF_UPDATE);
	else
		event->pmu->start(event, 0);
	return true;
}

/* Never create or enable an event again.  The caller then pauses those that are running. */
void pts_events_shut_down(void)
{
	/* The barrier pairs with the one in adopt(). */
	smp_store_mb(shut_down, true);
}

bool pts_events_are_shut_down(void)
{
	return READ_ONCE(shut_down);
}

/* Zero the PT ring, unless somebody else has paused it in order to read it. */
void pts_events_erase_trace(struct pts_events *events)
{
	const struct pts_ring *ring = &events->ring[PTSNAP_BUFFER_PT];
	size_t page;

	pts_events_pause(events);
	mutex_lock(&events->lock);
	for (page = 0; events->pauses == 1 && page < ring->size / PAGE_SIZE; page++) {
		clear_page(ring->pages[page]);
		cond_resched();
	}
	mutex_unlock(&events->lock);
	pts_events_resume(events);
}

/*
 * Has perf ended the events, at the task's exit or a privileged exec?  Any context.
 *
 * Relies on perf showing that in the event's state, which is private to it.
 */
bool pts_events_ended(const struct pts_events *events)
{
	return READ_ONCE(events->event[PTSNAP_BUFFER_PT]->state) <= PERF_EVENT_STATE_EXIT;
}

static void queue_release(struct kref *kref)
{
	pts_reaper_queue(&container_of(kref, struct pts_events, kref)->release);
}

/* Drop a reference to @events, which may be NULL.  Any context but NMI. */
void pts_events_put(struct pts_events *events)
{
	lockdep_assert(!in_nmi());

	if (events)
		kref_put(&events->kref, queue_release);
}
