// SPDX-License-Identifier: GPL-2.0
/* Which task a CPU was running. */
#include "recording/task_switches.h"

/* If another CPU had more switches than this, assume that the task ran there. */
#define MAX_SEARCH 4096

size_t task_switches_by(const struct stream *stream, u64 time)
{
	size_t low = 0, high = stream->switches.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (stream->switches.items[middle].time <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int task_running_at(const struct stream *stream, u64 time)
{
	size_t past = task_switches_by(stream, time);

	if (!stream_is_cpu(stream))
		return stream->info.tid;
	if (past)
		return stream->switches.items[past - 1].to;
	if (stream->switches.count)
		return stream->switches_wrapped ? -1 : stream->switches.items[0].from;
	return stream->stop.hook ? stream->stop.tid : -1;
}

/* A switch is recorded just before it happens, and PT's clock lags a little. */
int task_switched_to(const struct stream *stream, int tid, u64 time)
{
	const struct task_switch *switches = stream->switches.items;
	size_t past = task_switches_by(stream, time);

	if (past < stream->switches.count && switches[past].from == tid &&
	    (!past || switches[past - 1].to == tid))
		return switches[past].to;
	return task_running_at(stream, time);
}

bool task_ran_elsewhere(const struct recording *recording, const struct stream *stream, int tid,
			u64 from, u64 to)
{
	/* Each CPU has an idle task of its own. */
	if (!tid || !stream_is_cpu(stream))
		return false;
	array_for_each(entry, &recording->streams) {
		const struct stream *other = *entry;
		size_t first = task_switches_by(other, from), end = task_switches_by(other, to);

		if (other == stream)
			continue;
		if (end - first > MAX_SEARCH || (!first && other->switches_wrapped))
			return true;
		for (; first < end; first++)
			if (other->switches.items[first].to == tid)
				return true;
	}
	return false;
}

const char *task_find_name(const struct recording *recording, int tid)
{
	if (!tid)
		return "swapper";
	array_for_each(stream, &recording->streams)
		if ((*stream)->info.tid == tid && (*stream)->comm[0])
			return (*stream)->comm;
	for (size_t i = recording->tasks.count; i--;)
		if (recording->tasks.items[i].tid == tid)
			return recording->tasks.items[i].name;
	array_for_each(task, &recording->ftrace.names)
		if (task->tid == tid)
			return task->name;
	return NULL;
}
