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
#define DATA_HEAD (PTS_NOTE_HEAD + sizeof(struct ptsnap_data))

/* Returns an empty snapshot to free with pts_snapshot_destroy(), or NULL if out of memory. */
struct pts_snapshot *pts_snapshot_create(unsigned int max_streams, struct pid_namespace *ns,
					 bool for_core)
{
	struct pts_snapshot *snapshot;

	snapshot = kvzalloc(struct_size(snapshot, streams, max_streams), GFP_KERNEL | __GFP_NOWARN);
	if (!snapshot)
		return NULL;
	INIT_LIST_HEAD(&snapshot->notes);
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
	int buffer;

	if (!withheld)
		stream->events = pts_recorder_get_events(recorder);
	if (stream->events)
		pts_events_pause(stream->events);

	pts_events_describe(&recorder->target, stream->events, snapshot->ns, &fixed);
	fixed.skip = withheld ? PTSNAP_SKIP_KERNEL : READ_ONCE(recorder->skip);
	fixed.error = READ_ONCE(recorder->error);
	if (!pts_note_add(&stream->notes, NT_PTSNAP_STREAM, &fixed.note, sizeof(fixed), NULL, 0))
		return -ENOMEM;
	if (!stream->events)
		return 0;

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

/*
 * Pause the streams, of which there is at least one, and make their notes.  @mm, if
 * given, is their process's.  @cause gets its time here or, for a frozen trace, is
 * replaced by the crash's.  Returns 0 or -ENOMEM.
 */
int pts_snapshot_take(struct pts_snapshot *snapshot, struct mm_struct *mm,
		      struct ptsnap_cause *cause)
{
	struct pts_snapshot_stream *first = &snapshot->streams[0];
	bool for_kernel = !snapshot->for_core &&
			  !first->recorder->target.session->attr.exclude_kernel;
	u64 id = first->recorder->target.id;
	unsigned int i;
	int err;

	if (for_kernel)
		pts_freeze_pause_events();
	for (i = 0; i < snapshot->nr_streams; i++) {
		err = take_stream(snapshot, &snapshot->streams[i]);
		if (err)
			return err;
		cond_resched();
	}
	snapshot->nr_saved = snapshot->nr_streams;

	cause->time = local_clock();
	if (for_kernel && first->events && READ_ONCE(first->events->frozen) &&
	    !pts_freeze_describe(&first->notes, first->recorder->target.cpu, cause))
		return -ENOMEM;
	if (!pts_machine_add_notes(&snapshot->notes, for_kernel) ||
	    !pts_note_add(&snapshot->notes, NT_PTSNAP_CAUSE, &cause->note, sizeof(*cause), NULL, 0))
		return -ENOMEM;
	/* Ignore a failure here: without these notes, the sideband still places most code. */
	if (mm) {
		pts_mappings_add_notes(&first->notes, mm, id, PTSNAP_MAPPING_FINAL);
		pts_mappings_add_vdso(&first->notes, mm, id);
	}
	return 0;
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
		pts_recorder_put(stream->recorder);
		pts_note_list_free(&stream->notes);
		cond_resched();
	}
	pts_note_list_free(&snapshot->notes);
	kvfree(snapshot);
}

/*
 * Returns the size of all a stream's notes, and sets @trace_offset to where its PT
 * begins among them.  The PT comes last, so that a file that is cut inside it still
 * has all that is needed to decode what is left.
 */
size_t pts_snapshot_stream_size(const struct pts_snapshot_stream *stream, size_t *trace_offset)
{
	size_t size = pts_note_list_size(&stream->notes);
	int buffer;

	*trace_offset = 0;
	if (!stream->events)
		return size;
	size += pts_note_list_size(&stream->events->mappings);
	for (buffer = PTS_NR_BUFFERS - 1; buffer >= 0; buffer--) {
		if (!stream->spans[buffer].ring)
			continue;
		*trace_offset = size + DATA_HEAD;
		size += DATA_HEAD + ALIGN(stream->spans[buffer].size, 4);
	}
	return size;
}

/* The number of bytes that pts_snapshot_write() will emit. */
size_t pts_snapshot_size(const struct pts_snapshot *snapshot)
{
	size_t unused, size = pts_note_list_size(&snapshot->notes);
	unsigned int i;

	for (i = 0; i < snapshot->nr_saved; i++)
		size += pts_snapshot_stream_size(&snapshot->streams[i], &unused);
	return size;
}

static size_t size_without_trace(const struct pts_snapshot_stream *stream)
{
	size_t unused;

	return pts_snapshot_stream_size(stream, &unused) -
	       ALIGN(stream->spans[PTSNAP_BUFFER_PT].size, 4);
}

/*
 * Leave out whole streams, and the oldest part of each trace, until the rest fits in
 * @room bytes.  Half of the room is kept for the first stream's trace.  Returns false
 * if not even the first stream's other notes fit.
 */
bool pts_snapshot_fit(struct pts_snapshot *snapshot, size_t room)
{
	struct pts_span *trace = &snapshot->streams[0].spans[PTSNAP_BUFFER_PT];
	size_t first_share, size, share;
	unsigned int i;

	if (pts_snapshot_size(snapshot) <= room)
		return true;
	size = pts_note_list_size(&snapshot->notes) + size_without_trace(&snapshot->streams[0]);
	if (size > room)
		return false;
	room = ALIGN_DOWN(room - size, 4);
	first_share = min(ALIGN(trace->size, 4), ALIGN_DOWN(room / 2, 4));
	room -= first_share;

	for (i = 1; i < snapshot->nr_saved; i++) {
		size = size_without_trace(&snapshot->streams[i]);
		if (size > room)
			break;
		room -= size;
	}
	snapshot->nr_saved = i;

	/* Share out the room backwards, so that the first stream gets what the others leave. */
	while (i--) {
		trace = &snapshot->streams[i].spans[PTSNAP_BUFFER_PT];
		share = i ? ALIGN_DOWN(room / i, 4) : room + first_share;
		pts_span_keep_newest(trace, share);
		room -= i ? ALIGN(trace->size, 4) : 0;
	}
	return true;
}

static bool write_notes(const struct list_head *notes, pts_emit_fn emit, void *context)
{
	const struct pts_note *note;

	list_for_each_entry(note, notes, list)
		if (!emit(context, note->bytes, note->size))
			return false;
	return true;
}

/* Emit a DATA note.  The checksum comes before the payload, so the ring is read twice. */
static bool write_data(const struct pts_snapshot_stream *stream, int buffer, pts_emit_fn emit,
		       void *context)
{
	const struct pts_span *span = &stream->spans[buffer];
	struct ptsnap_data fixed = {
		.note.stream = stream->recorder->target.id,
		.buffer = buffer,
		.flags = span->flags,
	};
	static const u8 padding[4];
	size_t offset, size;
	u8 head[DATA_HEAD];
	const void *data;
	u32 crc;

	crc = pts_note_begin(head, NT_PTSNAP_DATA, &fixed.note, sizeof(fixed), span->size);
	for (offset = 0; offset < span->size; offset += size) {
		size = pts_span_chunk(span, offset, &data);
		crc = pts_note_crc32(crc, data, size);
		cond_resched();
	}
	pts_note_seal(head, crc);

	if (!emit(context, head, sizeof(head)))
		return false;
	for (offset = 0; offset < span->size; offset += size) {
		size = pts_span_chunk(span, offset, &data);
		if (!emit(context, data, size))
			return false;
		cond_resched();
	}
	size = ALIGN(span->size, 4) - span->size;
	return !size || emit(context, padding, size);
}

static bool write_stream(const struct pts_snapshot_stream *stream, pts_emit_fn emit, void *context)
{
	int buffer;

	if (!write_notes(&stream->notes, emit, context))
		return false;
	if (!stream->events)
		return true;
	if (!write_notes(&stream->events->mappings, emit, context))
		return false;
	for (buffer = PTS_NR_BUFFERS - 1; buffer >= 0; buffer--)
		if (stream->spans[buffer].ring && !write_data(stream, buffer, emit, context))
			return false;
	return true;
}

/* Pass the snapshot's notes to @emit, in pieces.  Returns false as soon as @emit does. */
bool pts_snapshot_write(const struct pts_snapshot *snapshot, pts_emit_fn emit, void *context)
{
	unsigned int i;

	might_sleep();

	if (!write_notes(&snapshot->notes, emit, context))
		return false;
	for (i = 0; i < snapshot->nr_saved; i++)
		if (!write_stream(&snapshot->streams[i], emit, context))
			return false;
	return true;
}
