// SPDX-License-Identifier: GPL-2.0
/*
 * Recorders as a run of self-contained notes, for a core or a perffs file.  No note
 * written here holds a physical address, and kernel addresses are given only with a
 * trace of the kernel.
 *
 * Everything here may sleep, unless it says otherwise.
 */
#include <linux/sched/clock.h>
#include <linux/slab.h>

#include "crash/freeze.h"
#include "notes/machine.h"
#include "notes/mappings.h"
#include "notes/note.h"
#include "record/pt_scan.h"
#include "save/snapshot.h"

#define MAX_FILTERS 4

/* Returns an empty snapshot to free with pts_snapshot_destroy(), or NULL if out of memory. */
struct pts_snapshot *pts_snapshot_create(unsigned int max_streams, struct pid_namespace *ns,
					 bool for_core)
{
	struct pts_snapshot *snapshot;

	snapshot = kvzalloc(struct_size(snapshot, streams, max_streams), GFP_KERNEL | __GFP_NOWARN);
	if (!snapshot)
		return NULL;
	INIT_LIST_HEAD(&snapshot->notes);
	INIT_LIST_HEAD(&snapshot->mappings);
	snapshot->ns = ns;
	snapshot->for_core = for_core;
	return snapshot;
}

/*
 * Add a stream, which takes over the caller's reference to @recorder.  The caller adds
 * no more than the snapshot was created for.  Does not sleep.
 */
void pts_snapshot_add(struct pts_snapshot *snapshot, struct pts_recorder *recorder)
{
	struct pts_snapshot_stream *stream = &snapshot->streams[snapshot->nr_streams++];

	stream->recorder = recorder;
	INIT_LIST_HEAD(&stream->notes);
}

/*
 * Add the threads that have exited from the first stream's process.  The snapshot was created
 * with room for PTS_MAX_EXITED of them.
 */
void pts_snapshot_add_exited(struct pts_snapshot *snapshot)
{
	struct pts_recorder *exited[PTS_MAX_EXITED];
	unsigned int i, count;

	count = pts_process_get_exited(snapshot->streams[0].recorder->target.process, exited);
	for (i = 0; i < count; i++) {
		if (pts_kept_is_for(exited[i]->kept[0], snapshot->streams[0].recorder->target.task))
			pts_snapshot_add(snapshot, exited[i]);
		else
			pts_recorder_put(exited[i]);
	}
}

/*
 * Add a FILTER note for each address filter of the stream's PT event.
 *
 * Relies on perf's private addr_filter_ranges being in the order of its list of
 * filters.
 */
static int add_filters(struct pts_snapshot_stream *stream)
{
	struct perf_event *event = stream->events->event[PTSNAP_BUFFER_PT];
	struct ptsnap_filter filters[MAX_FILTERS] = {};
	struct perf_addr_filter *filter;
	int i, count = 0;

	raw_spin_lock_irq(&event->addr_filters.lock);
	list_for_each_entry(filter, &event->addr_filters.list, entry) {
		if (count == MAX_FILTERS)
			break;
		filters[count].start = event->addr_filter_ranges[count].start;
		filters[count].size = event->addr_filter_ranges[count].size;
		filters[count++].action = filter->action == PERF_ADDR_FILTER_ACTION_STOP ?
						  PTSNAP_FILTER_STOP :
						  PTSNAP_FILTER_TRACE;
	}
	raw_spin_unlock_irq(&event->addr_filters.lock);

	for (i = 0; i < count; i++) {
		filters[i].note.stream = stream->recorder->target.id;
		if (!pts_note_add(&stream->notes, NT_PTSNAP_FILTER, &filters[i].note,
				  sizeof(*filters), NULL, 0))
			return -ENOMEM;
	}
	return 0;
}

static int take_stream(const struct pts_snapshot *snapshot, struct pts_snapshot_stream *stream)
{
	struct pts_recorder *recorder = stream->recorder;
	bool withheld = snapshot->for_core && !recorder->target.session->attr.exclude_kernel;
	struct ptsnap_stream fixed;
	struct pts_ring *ring;
	int buffer, err;

	stream->id = recorder->target.id;
	if (!withheld)
		stream->events = pts_recorder_get_events(recorder);
	if (stream->events)
		pts_events_pause(stream->events);

	pts_events_describe(&recorder->target, stream->events, snapshot->ns, &fixed);
	fixed.skip = withheld ? PTSNAP_SKIP_KERNEL : READ_ONCE(recorder->skip);
	fixed.error = READ_ONCE(recorder->error);
	if (READ_ONCE(recorder->exit.pid)) {
		fixed.flags |= PTSNAP_STREAM_EXITED;
		fixed.pid = pid_nr_ns(recorder->exit.pid, snapshot->ns);
		fixed.tid = pid_nr_ns(recorder->exit.tid, snapshot->ns);
	}
	if (!pts_note_add(&stream->notes, NT_PTSNAP_STREAM, &fixed.note, sizeof(fixed), NULL, 0))
		return -ENOMEM;
	err = withheld ? 0 : pts_snapshot_take_kept(snapshot, stream);
	if (err || !stream->events)
		return err;
	/* A core may have no room for this stream, but the others need its mappings. */
	if (snapshot->for_core && stream != snapshot->streams)
		pts_history_drain(&recorder->target, stream->events);

	for (buffer = 0; buffer < PTS_NR_BUFFERS; buffer++) {
		ring = &stream->events->ring[buffer];
		if (buffer == PTSNAP_BUFFER_PT)
			stream->spans[buffer] = pts_span_of_trace(ring);
		else if (ring->size)
			stream->spans[buffer] = pts_span_of_records(ring);
	}
	if (recorder->target.session->attr.exclude_kernel)
		pts_pt_scan_hide_vmcs(&stream->spans[PTSNAP_BUFFER_PT]);
	return add_filters(stream);
}

static bool is_for_kernel(const struct pts_snapshot *snapshot)
{
	return !snapshot->for_core &&
	       !snapshot->streams[0].recorder->target.session->attr.exclude_kernel;
}

/* Add the notes that do not come from the streams, which have been taken.  Returns 0 or -ENOMEM. */
int pts_snapshot_finish(struct pts_snapshot *snapshot, struct mm_struct *mm,
			struct ptsnap_cause *cause)
{
	struct pts_snapshot_stream *first = &snapshot->streams[0];
	bool for_kernel = !snapshot->payer && is_for_kernel(snapshot);

	snapshot->nr_saved = snapshot->nr_streams;
	cause->time = local_clock();
	if (for_kernel && !pts_snapshot_end_at_oops(first, cause))
		return -ENOMEM;
	if (!pts_machine_add_notes(&snapshot->notes, for_kernel) ||
	    !pts_note_add(&snapshot->notes, NT_PTSNAP_CAUSE, &cause->note, sizeof(*cause), NULL, 0))
		return -ENOMEM;
	/* Ignore a failure here: without these notes, the sideband still places most code. */
	if (mm) {
		pts_mappings_add_notes(&snapshot->mappings, mm, first->id, PTSNAP_MAPPING_FINAL);
		pts_mappings_add_vdso(&first->notes, mm, first->id);
	}
	return 0;
}

/*
 * Pause the streams, of which there is at least one, and make their notes.  @mm, if
 * given, is their process's.  @cause gets its time here or, if an oops is kept, is
 * replaced by that.  Returns 0 or -ENOMEM.
 */
int pts_snapshot_take(struct pts_snapshot *snapshot, struct mm_struct *mm,
		      struct ptsnap_cause *cause)
{
	struct pts_process *process = snapshot->streams[0].recorder->target.process;
	unsigned int i;
	int err;

	if (is_for_kernel(snapshot))
		pts_freeze_recover();
	for (i = 0; i < snapshot->nr_streams; i++) {
		err = take_stream(snapshot, &snapshot->streams[i]);
		if (err)
			return err;
		cond_resched();
	}
	if (process && !pts_history_add_notes(&process->history, &snapshot->notes,
					      /* More threads may be dropped meanwhile. */
					      data_race(process->dropped)))
		return -ENOMEM;
	return pts_snapshot_finish(snapshot, mm, cause);
}

/* Resume the streams that were paused, drop their references and free @snapshot. */
void pts_snapshot_destroy(struct pts_snapshot *snapshot)
{
	struct pts_snapshot_stream *stream;

	while (snapshot->nr_streams--) {
		stream = &snapshot->streams[snapshot->nr_streams];
		if (stream->events)
			pts_events_resume(stream->events);
		pts_events_put(stream->events);
		pts_kept_free_buffer(&stream->filtered);
		while (stream->nr_kept--) {
			pts_kept_free_buffer(&stream->kept[stream->nr_kept].filtered);
			pts_kept_put(stream->kept[stream->nr_kept].kept);
		}
		kfree(stream->kept);
		pts_recorder_put(stream->recorder);
		pts_note_list_free(&stream->notes);
		cond_resched();
	}
	pts_note_list_free(&snapshot->notes);
	pts_note_list_free(&snapshot->mappings);
	if (snapshot->payer)
		pts_session_put(snapshot->payer);
	kvfree(snapshot);
}
