// SPDX-License-Identifier: GPL-2.0
/*
 * Which task a CPU was running.  When root records, perf sees every switch; otherwise it
 * sees only the traced tasks come and go.
 */
#include "read/perf/streams.h"
#include "read/perf/switches.h"

/* A task's trace starts at most this long, in nanoseconds, before the record of its switch in. */
#define MAX_SWITCH_DELAY 1000000

static int running(const struct stream *stream)
{
	return stream->switches.count ? stream->switches.items[stream->switches.count - 1].to : -1;
}

static void switch_to(struct stream *stream, int tid, u64 time)
{
	int from = running(stream);

	if (!stream->switches.count)
		*array_push(&stream->switches) = (struct task_switch){ 0, tid, tid };
	else if (from != tid)
		*array_push(&stream->switches) = (struct task_switch){ time, from, tid };
}

/*
 * A task's trace starts before the record of its switch in is written.  So the switch is
 * dated to @left, when the last traced task was switched out: nothing was traced in
 * between.  Trace from well before a CPU's first record is of tasks whose records are lost.
 */
static void switch_in(struct stream *stream, const struct record *record, u64 left)
{
	u64 time = left ?: record->time - min_u64(record->time, MAX_SWITCH_DELAY);

	if (stream->switches.count)
		switch_to(stream, record->task.tid, left ?: record->time);
	else
		*array_push(&stream->switches) = (struct task_switch){ time, -1, record->task.tid };
}

static void take_record(struct stream *stream, const struct record *record, u64 *left)
{
	bool is_out = record->header.misc & PERF_RECORD_MISC_SWITCH_OUT;
	u32 type = record->header.type;
	struct task_switch change;

	if (record_read_switch(record, &change)) {
		/* perf gives -1 as the tid of a task that has exited. */
		if (change.from < 0)
			change.from = running(stream);
		*array_push(&stream->switches) = change;
		*left = 0;
	} else if (type == PERF_RECORD_EXIT || (type == PERF_RECORD_SWITCH && is_out)) {
		*left = record->time;
	} else if (type == PERF_RECORD_ITRACE_START || type == PERF_RECORD_SWITCH ||
		   (type == PERF_RECORD_SWITCH_CPU_WIDE && record->task.tid >= 0)) {
		switch_in(stream, record, *left);
		*left = 0;
	}
}

static void read_timed(struct perf_file *file)
{
	u64 *left = xzalloc(MAX_CPUS * sizeof(u64));

	array_for_each(record, &file->records) {
		struct stream *stream = record->cpu < 0 ?
						NULL :
						perf_streams_find(file->recording, record->cpu, -1);

		if (stream)
			take_record(stream, record, &left[record->cpu]);
	}
	free(left);
}

/* Returns the tid of the one task that was traced, or -1 if there were several. */
static int only_task(const struct perf_file *file)
{
	int tid = file->chunks.count ? file->chunks.items[0].at.tid : -1;

	array_for_each(record, &file->records)
		if (record->header.type == PERF_RECORD_ITRACE_START && record->task.tid != tid)
			return -1;
	return tid;
}

void perf_switches_read(struct perf_file *file)
{
	bool by_time = !file->timeless && file->info.switch_source >= SWITCHES_PER_TASK;
	int tid = only_task(file);

	if (by_time) {
		read_timed(file);
		return;
	}
	array_for_each(entry, &file->recording->streams) {
		struct stream *stream = *entry;

		if (!stream_is_cpu(stream))
			continue;
		array_for_each(sample, &stream->samples)
			switch_to(stream, sample->tid, sample->time);
		if (tid >= 0)
			switch_to(stream, tid, 0);
		else if (!stream->samples.count)
			recording_miss(
				file->recording,
				"nothing tells which task a CPU's trace belongs to; record with timestamps and switch events, or with --per-thread");
	}
}
