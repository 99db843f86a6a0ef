// SPDX-License-Identifier: GPL-2.0
/* What only perf's own recordings need, before and after their sideband is interpreted. */
#include "read/perf/streams.h"
#include "read/perf/tasks.h"

static struct build_id find_build_id(struct sideband *sideband, struct bytes path)
{
	return known_ids_find(&container_of(sideband, struct perf_file, sideband)->build_ids, path);
}

void perf_tasks_read(struct perf_file *file)
{
	file->sideband.timeless = file->timeless;
	file->sideband.find_build_id = find_build_id;
	array_for_each(record, &file->records) {
		sideband_add(&file->sideband, file->recording, record);
		if (record->header.type == PERF_RECORD_LOST)
			recording_miss(
				file->recording,
				"perf lost sideband, so some trace may have no code or the wrong task; give 'perf record' a larger -m PAGES");
	}
}

/* @second does not start before @first. */
static bool conflict(const struct mapping *first, const struct mapping *second)
{
	return second->start < first->end && (first->binary || second->binary) &&
	       (first->binary != second->binary ||
		first->start - first->offset != second->start - second->offset);
}

static int compare_starts(const void *a, const void *b)
{
	return compare_u64(((const struct mapping *)a)->start, ((const struct mapping *)b)->start);
}

/* A timeless trace is decoded with each address's last mapping, which is wrong if it had two. */
static void check_for_reuse(struct recording *recording, struct space *space)
{
	array_sort(&space->mappings, compare_starts);
	for (size_t i = 1; i < space->mappings.count; i++)
		if (conflict(&space->mappings.items[i - 1], &space->mappings.items[i]))
			recording_miss(
				recording,
				"process %d had different code at one address, and nothing tells when, so its earlier trace may be wrong; give 'perf record' -T, and leave tsc on",
				space->pid);
}

void perf_tasks_finish(struct perf_file *file)
{
	struct recording *recording = file->recording;

	sideband_finish(&file->sideband, recording);
	array_for_each(task, &recording->tasks) {
		struct stream *stream = perf_streams_find(recording, -1, task->tid);

		if (stream && !stream->space)
			memcpy(stream->comm, task->name, sizeof(stream->comm));
	}
	array_for_each(entry, &recording->streams) {
		struct stream *stream = *entry;

		if (stream_is_cpu(stream) || stream->space)
			continue;
		stream->space = recording_thread_space(recording, stream->info.tid, TIME_FINAL) ?:
					recording_space(recording, stream->info.tid);
		stream->info.pid = stream->space->pid;
	}
	if (file->timeless && file->chunks.count)
		array_for_each(space, &recording->spaces)
			check_for_reuse(recording, *space);
}
