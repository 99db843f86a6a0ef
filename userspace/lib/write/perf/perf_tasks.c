// SPDX-License-Identifier: GPL-2.0
/* The records from which perf learns whose a trace is. */
#include "base/set.h"
#include "recording/task_switches.h"
#include "write/perf/perf_tasks.h"

static struct task_ids ids_of(const struct perfdata *data, int tid, u64 time)
{
	const struct space *space = recording_thread_space(data->export->recording, tid, time);

	return (struct task_ids){ space ? space->pid : tid, tid };
}

/* Each task is named once, by the first name that is offered for it. */
static void put_name(struct perfdata *data, struct set *named, struct task_ids task,
		     const char *name)
{
	if (task.tid > 0 && name[0] && set_add(named, task.tid))
		perfdata_record(data, PERF_RECORD_COMM, 0, BYTES_OF(task), name,
				&(struct stamp){ task });
}

static void put_names(struct perfdata *data)
{
	const struct recording *recording = data->export->recording;
	struct set named = {};

	array_for_each(stream, &recording->streams)
		put_name(data, &named,
			 (struct task_ids){ (*stream)->info.pid, (*stream)->info.tid },
			 (*stream)->comm);
	for (size_t i = recording->tasks.count; i--;) {
		const struct task_name *task = &recording->tasks.items[i];

		put_name(data, &named, ids_of(data, task->tid, TIME_FINAL), task->name);
	}
	array_for_each(task, &recording->ftrace.names)
		put_name(data, &named, ids_of(data, task->tid, TIME_FINAL), task->name);
	set_release(&named);
}

static void put_switches(struct perfdata *data, const struct stream *stream)
{
	struct stamp stamp = { ids_of(data, tasks_running(stream, 0), 0), 0, stream->info.cpu };

	if (stamp.task.tid >= 0)
		perfdata_record(data, PERF_RECORD_ITRACE_START, 0, BYTES_OF(stamp.task), NULL,
				&stamp);
	array_for_each(change, &stream->switches) {
		struct task_ids next = ids_of(data, change->to, change->time);

		stamp.task = ids_of(data, change->from, change->time);
		stamp.time = change->time;
		if (change->from != change->to)
			perfdata_record(data, PERF_RECORD_SWITCH_CPU_WIDE,
					PERF_RECORD_MISC_SWITCH_OUT, BYTES_OF(next), NULL, &stamp);
	}
}

void perftasks_write(struct perfdata *data)
{
	struct recording *recording = data->export->recording;

	put_names(data);
	array_for_each(entry, &data->export->streams) {
		const struct stream *stream = *entry;

		if (stream_is_cpu(stream) && data->is_timed)
			put_switches(data, stream);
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
