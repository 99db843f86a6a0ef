// SPDX-License-Identifier: GPL-2.0
/* Choosing the kept traces that go into a snapshot.  Everything here may sleep. */
#include <linux/slab.h>

#include "notes/log.h"
#include "notes/note.h"
#include "record/pt_scan.h"
#include "record/stalls.h"
#include "save/snapshot.h"

#define MAX_KEPT (PTS_MAX_FAULTS + PTS_MAX_KEPT + 1)

static void describe(struct pts_snapshot_kept *entry, struct pts_kept *kept,
		     const struct pts_target *target)
{
	int buffer;

	entry->kept = kept;
	entry->note = kept->note;
	for (buffer = 0; buffer < ARRAY_SIZE(entry->spans); buffer++)
		if (buffer != PTSNAP_BUFFER_LOG || pts_capable(CAP_SYSLOG))
			entry->spans[buffer] = kept->buffers[buffer].span;
	if (target->session->attr.exclude_kernel && entry->spans[PTSNAP_BUFFER_PT].size)
		pts_pt_scan_hide_vmcs(&entry->spans[PTSNAP_BUFFER_PT]);
}

/* Give @stream its kept traces: faults first, since they matter most.  Returns 0 or -ENOMEM. */
int pts_snapshot_take_kept(const struct pts_snapshot *snapshot, struct pts_snapshot_stream *stream)
{
	const struct pts_target *target = &stream->recorder->target;
	struct pts_kept *kept[MAX_KEPT], *stall;
	struct pts_snapshot_kept *entry;
	unsigned int i, nr_faults, count;
	struct ptsnap_kept stall_note;
	bool returned = false, is_dying = snapshot->for_core && target->task == current;

	nr_faults = pts_faults_get(stream->recorder, kept, is_dying ? &returned : NULL);
	count = nr_faults + pts_recorder_get_kept(stream->recorder, kept + nr_faults);
	stall = target->task ? NULL : pts_stalls_get(target, &stall_note);
	if (stall)
		kept[count++] = stall;
	if (!count)
		return 0;

	stream->kept = kcalloc(count, sizeof(*stream->kept), GFP_KERNEL);
	for (i = 0; i < count; i++) {
		if (!stream->kept || !pts_kept_is_for(kept[i], target->task)) {
			pts_kept_put(kept[i]);
			continue;
		}
		entry = &stream->kept[stream->nr_kept++];
		describe(entry, kept[i], target);
		if (kept[i] == stall)
			entry->note = stall_note;
		if (returned && i + 1 == nr_faults)
			entry->note.flags |= PTSNAP_KEPT_RETURNED;
	}
	return stream->kept ? 0 : -ENOMEM;
}

/*
 * While an oops is kept, a snapshot is of the latest such, and not of the present.  If @stream
 * has one, put it in place of the rings, and set @cause.  Returns false if out of memory.
 */
bool pts_snapshot_end_at_oops(struct pts_snapshot_stream *stream, struct ptsnap_cause *cause)
{
	struct pts_snapshot_kept *last = stream->kept + stream->nr_kept;
	struct ptsnap_stop stop;

	if (!stream->events || !stream->nr_kept || stream->kept->note.reason == PTSNAP_KEPT_STALL)
		return true;
	if ((--last)->note.reason == PTSNAP_KEPT_STALL) {
		pts_kept_put((last--)->kept);
		stream->nr_kept--;
	}
	cause->reason = last->note.reason == PTSNAP_KEPT_WARN ? PTSNAP_REASON_WARN :
								PTSNAP_REASON_OOPS;
	cause->cpu = last->note.cpu;
	cause->tid = last->note.tid;
	cause->time = last->note.time;
	stream->spans[PTSNAP_BUFFER_PT] = last->spans[PTSNAP_BUFFER_PT];
	stream->spans[PTSNAP_BUFFER_SWITCHES] = last->spans[PTSNAP_BUFFER_SWITCHES];
	last->spans[PTSNAP_BUFFER_PT].size = 0;
	last->spans[PTSNAP_BUFFER_SWITCHES].size = 0;

	/* A snapshot holds no physical address. */
	stop = last->kept->stop;
	stop.output = 0;
	stop.rtit_output_base = 0;
	if (stop.hook &&
	    !pts_note_add(&stream->notes, NT_PTSNAP_STOP, &stop.note, sizeof(stop), NULL, 0))
		return false;
	return !pts_capable(CAP_SYSLOG) || pts_log_add_note(&stream->notes);
}
