// SPDX-License-Identifier: GPL-2.0
/* The kernel's perf records, as in perf_event_open(2). */
#include "format/perf_record.h"

bool record_take(struct bytes *from, struct record *record)
{
	struct bytes rest = *from;

	*record = (struct record){ .task = { -1, -1 }, .cpu = -1 };
	if (!bytes_read(&rest, &record->header, sizeof(record->header)) ||
	    record->header.size < sizeof(record->header) || record->header.size > from->size)
		return false;
	record->body = bytes_take(&rest, record->header.size - sizeof(record->header));
	*from = rest;
	return true;
}

/* If @present, take the last eight bytes of @body, and copy the first @size of them to @field. */
static bool take_last(struct bytes *body, bool present, void *field, size_t size)
{
	if (!present)
		return true;
	if (body->size < sizeof(u64))
		return false;
	body->size -= sizeof(u64);
	memcpy(field, body->data + body->size, size);
	return true;
}

bool record_take_id(struct record *record, u64 type)
{
	struct bytes *body = &record->body;
	u64 unused;

	return take_last(body, type & PERF_SAMPLE_IDENTIFIER, &record->id, sizeof(u64)) &&
	       take_last(body, type & PERF_SAMPLE_CPU, &record->cpu, sizeof(record->cpu)) &&
	       take_last(body, type & PERF_SAMPLE_STREAM_ID, &unused, sizeof(u64)) &&
	       take_last(body, type & PERF_SAMPLE_ID,
			 type & PERF_SAMPLE_IDENTIFIER ? &unused : &record->id, sizeof(u64)) &&
	       take_last(body, type & PERF_SAMPLE_TIME, &record->time, sizeof(u64)) &&
	       take_last(body, type & PERF_SAMPLE_TID, &record->task, sizeof(record->task));
}

bool record_read_mmap(const struct record *record, struct mmap_record *mmap)
{
	bool is_long = record->header.type == PERF_RECORD_MMAP2;
	struct mmap2_body body;

	*mmap = (struct mmap_record){ .path = record->body };
	if ((!is_long && record->header.type != PERF_RECORD_MMAP) ||
	    (record->header.misc & PERF_RECORD_MISC_MMAP_DATA) ||
	    !bytes_read(&mmap->path, &body, is_long ? sizeof(body) : sizeof(body.mmap)))
		return false;
	mmap->at = body.mmap;
	if (is_long && (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
		mmap->id = build_id_of_bytes(bytes_slice(BYTES_OF(body.id), 0, body.id_size));
	return true;
}

bool record_read_comm(const struct record *record, struct task_ids *task, struct bytes *name)
{
	*name = record->body;
	return record->header.type == PERF_RECORD_COMM && bytes_read(name, task, sizeof(*task)) &&
	       name->size;
}

bool record_read_fork(const struct record *record, struct fork_body *fork)
{
	struct bytes body = record->body;

	return record->header.type == PERF_RECORD_FORK && bytes_read(&body, fork, sizeof(*fork));
}

bool record_read_switch(const struct record *record, struct task_switch *task_switch)
{
	struct bytes body = record->body;
	struct task_ids next;

	if (record->header.type != PERF_RECORD_SWITCH_CPU_WIDE ||
	    !(record->header.misc & PERF_RECORD_MISC_SWITCH_OUT) ||
	    !bytes_read(&body, &next, sizeof(next)))
		return false;
	*task_switch = (struct task_switch){ record->time, record->task.tid, next.tid };
	return true;
}
