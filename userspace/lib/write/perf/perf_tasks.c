// SPDX-License-Identifier: GPL-2.0
#include "base/set.h"
#include "recording/task_switches.h"
#include "write/perf/perf_tasks.h"

static struct task_ids ids_of(const struct perf_writer *writer, int tid, u64 time)
{
	const struct space *space = recording_thread_space(writer->export->recording, tid, time);

	return (struct task_ids){ space ? space->pid : tid, tid };
}

/* Write a COMM record, unless the task has one: the first name that is offered counts. */
static void put_name(struct perf_writer *writer, struct set *named, struct task_ids task,
		     const char *name)
{
	if (task.tid > 0 && name[0] && set_add(named, task.tid))
		perf_writer_record(writer, PERF_RECORD_COMM, 0, BYTES_OF(task), name,
				   &(struct sample_id){ task });
}

static void put_names(struct perf_writer *writer)
{
	const struct recording *recording = writer->export->recording;
	struct set named = {};

	array_for_each(stream, &recording->streams)
		put_name(writer, &named,
			 (struct task_ids){ (*stream)->info.pid, (*stream)->info.tid },
			 (*stream)->comm);
	for (size_t i = recording->tasks.count; i--;) {
		const struct task_name *task = &recording->tasks.items[i];

		put_name(writer, &named, ids_of(writer, task->tid, TIME_FINAL), task->name);
	}
	array_for_each(task, &recording->ftrace.names)
		put_name(writer, &named, ids_of(writer, task->tid, TIME_FINAL), task->name);
	set_release(&named);
}

static void put_switches(struct perf_writer *writer, const struct stream *stream)
{
	struct sample_id sample_id = { ids_of(writer, task_running_at(stream, 0), 0), 0,
				       stream->info.cpu };

	if (sample_id.task.tid >= 0)
		perf_writer_record(writer, PERF_RECORD_ITRACE_START, 0, BYTES_OF(sample_id.task),
				   NULL, &sample_id);
	array_for_each(change, &stream->switches) {
		struct task_ids next = ids_of(writer, change->to, change->time);

		sample_id.task = ids_of(writer, change->from, change->time);
		sample_id.time = change->time;
		if (change->from != change->to)
			perf_writer_record(writer, PERF_RECORD_SWITCH_CPU_WIDE,
					   PERF_RECORD_MISC_SWITCH_OUT, BYTES_OF(next), NULL,
					   &sample_id);
	}
}

void perf_tasks_write(struct perf_writer *writer)
{
	struct recording *recording = writer->export->recording;

	put_names(writer);
	array_for_each(entry, &writer->export->streams) {
		const struct stream *stream = *entry;

		if (stream_is_cpu(stream) && writer->is_timed)
			put_switches(writer, stream);
		else if (stream->switches.count > 1)
			recording_miss(
				recording,
				"the trace has no times, so perf cannot tell a CPU's tasks apart; record with tsc on");
		if (stream->samples.count)
			recording_miss(
				recording,
				"the export has the trace of AUX samples, but not the samples; give perf the first file for those");
	}
}
