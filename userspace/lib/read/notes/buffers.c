// SPDX-License-Identifier: GPL-2.0
/* A stream's buffers: its PT, and the perf records that give PT its context. */
#include "pt/packets.h"
#include "read/notes/buffers.h"

static int compare_switches(const void *a, const void *b)
{
	return compare_u64(((const struct task_switch *)a)->time,
			   ((const struct task_switch *)b)->time);
}

/* Returns the time of the oldest record, or 0 if there is none. */
static u64 read_records(struct notes *notes, struct stream *stream, struct bytes contents)
{
	struct task_switch task_switch;
	struct record record;
	u64 oldest = 0;

	/* The oldest record of a ring that has wrapped is cut short, and ends the list. */
	while (record_take(&contents, &record) &&
	       record_take_id(&record, stream->info.sample_type)) {
		oldest = record.time;
		if (stream_is_cpu(stream))
			sideband_add(&notes->sideband, notes->recording, &record);
		else
			sideband_add_for_thread(&notes->sideband, notes->recording, stream,
						&record);
		if (record_read_switch(&record, &task_switch))
			*array_push(&stream->switches) = task_switch;
	}
	array_sort(&stream->switches, compare_switches);
	return oldest;
}

static void read_trace(struct recording *recording, struct stream *stream, u32 flags,
		       struct bytes contents)
{
	stream->trace = bytes_slice(contents, packets_find_psb(contents, 0), SIZE_MAX);
	stream->trace_wrapped = flags & (PTSNAP_DATA_WRAPPED | PTSNAP_DATA_TRIMMED);
	if (flags & PTSNAP_DATA_TRIMMED)
		recording_miss(
			recording,
			"older trace was left out to keep the file within its size limit; raise that limit");
	else if (contents.size && !stream->trace.size)
		recording_miss(recording,
			       "the trace of %s has no PSB to start from; use a larger -m",
			       stream->name);
	if (flags & PTSNAP_DATA_DOUBTFUL)
		recording_miss(
			recording,
			"nothing stopped the trace of %s before the dump, so its start and end may be misplaced",
			stream->name);
}

void buffers_read(struct notes *notes, struct stream *stream, u32 buffer, u32 flags,
		  struct bytes contents)
{
	struct recording *recording = notes->recording;
	bool wrapped = flags & PTSNAP_DATA_WRAPPED;
	u64 oldest;

	if (buffer == PTSNAP_BUFFER_PT) {
		read_trace(recording, stream, flags, contents);
		return;
	}
	if (buffer > PTSNAP_BUFFER_PATCHES)
		return;
	oldest = read_records(notes, stream, contents);
	if (buffer == PTSNAP_BUFFER_PATCHES)
		recording->patches.complete_from = max_u64(recording->patches.complete_from,
							   wrapped ? oldest :
								     stream->info.start_time);
	/* A CPU's ring starts afresh when that CPU comes back online. */
	if (buffer == PTSNAP_BUFFER_TASKS && stream_is_cpu(stream))
		notes->sideband.complete_from = max_u64(notes->sideband.complete_from,
							wrapped ? oldest ?: TIME_FINAL :
								  stream->info.start_time);
	if (!wrapped)
		return;
	if (buffer == PTSNAP_BUFFER_SWITCHES)
		stream->switches_wrapped = true;
	/* An exec may be among the records that were overwritten. */
	if (buffer == PTSNAP_BUFFER_TASKS && stream->info.process)
		histories_note_wrap(&notes->histories, stream, oldest);
	else if (buffer == PTSNAP_BUFFER_TASKS && stream->space)
		stream->space->complete_from = max_u64(stream->space->complete_from, oldest);
	if (buffer == PTSNAP_BUFFER_TASKS && stream_is_cpu(stream))
		recording->complete_from = max_u64(recording->complete_from, oldest);
}

/*
 * After an oops or a warning the kernel may have lived on, and changed its code with the
 * traces frozen.  Only a site that was last changed before all CPUs were watched is then
 * taken to have been undone during the trace.
 */
void buffers_find_unseen_patches(struct recording *recording)
{
	u32 reason = recording->cause.reason;
	bool may_be_later = reason == PTSNAP_REASON_OOPS || reason == PTSNAP_REASON_WARN;

	patches_add_unseen(&recording->patches, recording->memory,
			   may_be_later ? recording->patches.complete_from : TIME_FINAL);
}
