// SPDX-License-Identifier: GPL-2.0
/* A stream's buffers: its PT, and the perf records that give PT its context. */
#include "format/perf_record.h"
#include "pt/packets.h"
#include "read/notes/buffers.h"

/* A thread's records are about its own process, and a CPU's about any. */
static struct space *space_of(struct recording *recording, const struct stream *stream, int pid)
{
	return stream_is_cpu(stream) && pid > 0 ? recording_space(recording, pid) : stream->space;
}

static void start_program(struct space *space, u64 time)
{
	if (space)
		*array_push(&space->execs) = time;
}

static void take_comm(struct recording *recording, struct stream *stream,
		      const struct record *record, struct task_ids task, struct bytes name,
		      bool newest)
{
	if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		start_program(space_of(recording, stream, task.pid), record->time);
	if (stream_is_cpu(stream))
		recording_name_task(recording, task.tid, (const char *)name.data, name.size);
	/* In a vmcore, the stream's note has the name that the thread was born with. */
	else if (newest)
		snprintf(stream->comm, sizeof(stream->comm), "%.*s", (int)name.size, name.data);
}

static void take_mmap(struct recording *recording, struct stream *stream,
		      const struct mmap_record *mmap, u64 time)
{
	struct space *space = space_of(recording, stream, mmap->at.task.pid);

	if (space)
		record_add_mapping(recording, space, mmap, time);
}

/* Of two names the later counts, and records come newest first. */
static void reverse_names(struct recording *recording, size_t first)
{
	struct task_name *names = recording->tasks.items;

	for (size_t end = recording->tasks.count; first + 1 < end; first++) {
		struct task_name name = names[first];

		names[first] = names[--end];
		names[end] = name;
	}
}

/* Returns the time of the oldest. */
static u64 read_records(struct recording *recording, struct stream *stream, struct bytes contents)
{
	struct task_switch task_switch;
	struct mmap_record mmap;
	struct fork_body fork;
	struct record record;
	struct task_ids task;
	struct bytes name;
	size_t comms = 0, first_name = recording->tasks.count;
	u64 oldest = 0;

	/* The oldest record of a ring that has wrapped is cut short, and ends the list. */
	while (record_take(&contents, &record) &&
	       record_take_id(&record, stream->info.sample_type)) {
		oldest = record.time;
		record_follow_kernel(recording, &record);
		if (stream_is_cpu(stream))
			record_place_tasks(recording, &record);

		if (record_read_mmap(&record, &mmap))
			take_mmap(recording, stream, &mmap, record.time);
		else if (record_read_comm(&record, &task, &name))
			take_comm(recording, stream, &record, task, name, !comms++);
		else if (record_read_switch(&record, &task_switch))
			*array_push(&stream->switches) = task_switch;
		/* Its number may have been another process's. */
		else if (stream_is_cpu(stream) && record_read_fork(&record, &fork) &&
			 fork.pid != fork.parent_pid)
			start_program(space_of(recording, stream, fork.pid), record.time);
	}
	reverse_names(recording, first_name);
	array_sort(&stream->switches, compare_u64_at);
	return oldest;
}

static void read_trace(struct recording *recording, struct stream *stream, u32 flags,
		       struct bytes contents)
{
	stream->trace = bytes_slice(contents, packets_find_psb(contents, 0), SIZE_MAX);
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

void buffer_read(struct recording *recording, struct stream *stream, u32 buffer, u32 flags,
		 struct bytes contents)
{
	u64 oldest;

	if (buffer == PTSNAP_BUFFER_PT) {
		read_trace(recording, stream, flags, contents);
		return;
	}
	if (buffer > PTSNAP_BUFFER_PATCHES)
		return;
	oldest = read_records(recording, stream, contents);
	if (buffer == PTSNAP_BUFFER_PATCHES)
		recording->patches.watched_from =
			max_u64(recording->patches.watched_from,
				flags & PTSNAP_DATA_WRAPPED ? oldest : stream->info.start_time);
	if (!(flags & PTSNAP_DATA_WRAPPED))
		return;
	if (buffer == PTSNAP_BUFFER_SWITCHES)
		stream->switches_wrapped = true;
	/* An exec may be among the records that were overwritten. */
	if (buffer == PTSNAP_BUFFER_TASKS && stream->space)
		stream->space->complete_from = max_u64(stream->space->complete_from, oldest);
	if (buffer == PTSNAP_BUFFER_TASKS && stream_is_cpu(stream))
		recording->complete_from = max_u64(recording->complete_from, oldest);
}

/* The kernel may have lived on after an oops, and changed its code with the traces frozen. */
void buffers_find_unseen_patches(struct recording *recording)
{
	u32 reason = recording->cause.reason;
	bool may_be_later = reason == PTSNAP_REASON_OOPS || reason == PTSNAP_REASON_WARN;

	patches_add_unseen(&recording->patches, recording->memory,
			   may_be_later ? recording->patches.watched_from : TIME_FINAL);
}
