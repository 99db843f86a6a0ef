// SPDX-License-Identifier: GPL-2.0
/* A stream's buffers: its PT, and the perf records that give PT its context. */
#include <linux/perf_event.h>

#include "decode/packets.h"
#include "input/buffers.h"

/* What sample_id_all adds to a record, in order; each is eight bytes. */
#define ID_FIELDS                                                                      \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

struct task_ids {
	int pid;
	int tid;
};

struct record {
	struct perf_event_header header;
	struct bytes body;
	struct task_ids task; /* that was running */
	u64 time;
};

struct mmap2 {
	struct task_ids task;
	u64 address;
	u64 size;
	u64 offset;
	u8 id_size; /* these hold a device and inode if there is no build-id */
	u8 reserved[3];
	u8 id[20];
	u32 protection;
	u32 flags;
};

/* The oldest record of a ring that has wrapped is cut short, and ends the list. */
static bool next_record(struct bytes *contents, u64 sample_type, struct record *record)
{
	size_t id_size = sizeof(u64) * __builtin_popcountll(sample_type & ID_FIELDS), size;
	struct bytes id;

	memset(record, 0, sizeof(*record));
	if (!bytes_read(contents, &record->header, sizeof(record->header)) ||
	    record->header.size < sizeof(record->header) + id_size)
		return false;
	size = record->header.size - sizeof(record->header);
	if (size > contents->size)
		return false;
	record->body = bytes_take(contents, size - id_size);
	id = bytes_take(contents, id_size);
	if (sample_type & PERF_SAMPLE_TID)
		bytes_read(&id, &record->task, sizeof(record->task));
	if (sample_type & PERF_SAMPLE_TIME)
		bytes_read(&id, &record->time, sizeof(record->time));
	return true;
}

static void read_mmap2(struct recording *recording, struct space *space, struct record *record)
{
	struct build_id id = {};
	struct mmap2 mmap;

	if (!space || !bytes_read(&record->body, &mmap, sizeof(mmap)))
		return;
	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		id.size = min_u64(mmap.id_size, sizeof(id.bytes));
		memcpy(id.bytes, mmap.id, id.size);
	}
	*array_push(&space->mappings) = (struct mapping){
		.start = mmap.address,
		.end = mmap.address + mmap.size,
		.offset = mmap.offset,
		.time = record->time,
		.binary = binaries_get(&recording->binaries, record->body, &id),
	};
}

static void read_comm(struct recording *recording, struct stream *stream, struct record *record,
		      bool newest)
{
	struct task_ids task;
	const char *name;

	if (!bytes_read(&record->body, &task, sizeof(task)) || !record->body.size)
		return;
	name = (const char *)record->body.data;
	if (stream_is_cpu(stream)) {
		recording_name_task(recording, task.tid, name, record->body.size);
		return;
	}
	if (stream->space && (record->header.misc & PERF_RECORD_MISC_COMM_EXEC))
		*array_push(&stream->space->execs) = record->time;
	/* In a vmcore, the stream's note has the name that the thread was born with. */
	if (newest)
		snprintf(stream->comm, sizeof(stream->comm), "%.*s", (int)record->body.size, name);
}

static void read_switch(struct stream *stream, struct record *record)
{
	struct task_ids next;

	if ((record->header.misc & PERF_RECORD_MISC_SWITCH_OUT) &&
	    bytes_read(&record->body, &next, sizeof(next)))
		*array_push(&stream->switches) = (struct task_switch){ record->time,
								       record->task.tid, next.tid };
}

static void read_text_poke(struct recording *recording, struct record *record)
{
	struct patch patch = { .time = record->time };
	u16 sizes[2];

	if (!bytes_read(&record->body, &patch.address, sizeof(patch.address)) ||
	    !bytes_read(&record->body, sizes, sizeof(sizes)))
		return;
	patch.before = bytes_take(&record->body, sizes[0]);
	patch.after = bytes_take(&record->body, sizes[1]);
	patches_add(&recording->patches, &patch);
}

/* Returns the time of the oldest. */
static u64 read_records(struct recording *recording, struct stream *stream, struct bytes contents)
{
	struct record record;
	size_t comms = 0;
	u64 oldest = 0;

	while (next_record(&contents, stream->info.sample_type, &record)) {
		oldest = record.time;
		if (record.header.type == PERF_RECORD_MMAP2)
			read_mmap2(recording, stream->space, &record);
		else if (record.header.type == PERF_RECORD_COMM)
			read_comm(recording, stream, &record, !comms++);
		else if (record.header.type == PERF_RECORD_SWITCH_CPU_WIDE)
			read_switch(stream, &record);
		else if (record.header.type == PERF_RECORD_TEXT_POKE)
			read_text_poke(recording, &record);
	}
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
	if (!(flags & PTSNAP_DATA_WRAPPED))
		return;
	if (buffer == PTSNAP_BUFFER_SWITCHES)
		stream->switches_wrapped = true;
	/* An exec may be among the records that were overwritten. */
	if (buffer == PTSNAP_BUFFER_TASKS && stream->space)
		stream->space->complete_from = max_u64(stream->space->complete_from, oldest);
}
