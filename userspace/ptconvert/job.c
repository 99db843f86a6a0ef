// SPDX-License-Identifier: GPL-2.0
#include "base/message.h"
#include "base/progress.h"
#include "options.h"
#include "values/values.h"

static bool has_run(const struct stream *stream, int tid)
{
	array_for_each(change, &stream->switches)
		if (change->from == tid || change->to == tid)
			return true;
	return stream->stop.hook && stream->stop.tid == tid;
}

bool job_wants(const struct job *job, const struct stream *stream)
{
	if (!stream->trace.size)
		return false;
	if (job->cpu >= 0)
		return stream->info.cpu == job->cpu;
	if (job->tid < 0)
		return true;
	return stream_is_cpu(stream) ? has_run(stream, job->tid) : stream->info.tid == job->tid;
}

const struct stream *job_stream(const struct recording *recording, const struct job *job)
{
	array_for_each(stream, &recording->streams)
		if (job_wants(job, *stream))
			return *stream;
	if (job->cpu >= 0 || job->tid >= 0)
		complain("%s: it has no trace of %s %d; 'ptconvert info' lists what it has",
			 recording->name, job->cpu >= 0 ? "CPU" : "thread",
			 job->cpu >= 0 ? job->cpu : job->tid);
	else
		complain("%s: it holds no PT; 'ptconvert info' lists what it has", recording->name);
	return NULL;
}

struct selection job_select(const struct recording *recording, const struct job *job)
{
	const struct stream *first = job_stream(recording, job);
	bool only_first = first && job->tid < 0 && !job->merge &&
			  recording_is_cause(recording, first) &&
			  recording->cause.reason != PTSNAP_REASON_SNAPSHOT;
	struct selection selection = {};

	array_for_each(stream, &recording->streams)
		if (only_first ? *stream == first : job_wants(job, *stream))
			*array_push(&selection.streams) = *stream;
	return selection;
}

void job_check_selection(const struct job *job)
{
	if (job->tid >= 0 && job->cpu >= 0)
		usage_error("give --tid or --cpu, not both");
}

/* A trace is whole without debug information, so only a loss that is our own failure counts. */
static void tell_debug_problem(struct recording *recording, const struct binary *binary)
{
	if (binary->lacks_memory)
		recording_miss(
			recording,
			"some names and source lines of %s do not fit in memory; " MEMORY_ADVICE,
			binary->path);
	else if (binary->debug_problem)
		complain("%s: some debug information of %s cannot be used: %s", recording->name,
			 binary->path, binary->debug_problem);
}

enum status job_finish(struct recording *recording, bool succeeded)
{
	enum status status = STATUS_FAILED;

	progress_clear();
	array_for_each(binary, &recording->binaries.all)
		tell_debug_problem(recording, *binary);
	array_for_each(binary, &recording->binaries.given)
		tell_debug_problem(recording, *binary);
	if (succeeded && output_is_whole())
		status = recording->losses.count ? STATUS_PARTIAL : STATUS_WHOLE;
	recording_print_losses(recording);
	recording_destroy(recording);
	return status;
}

bool job_has_values(const struct recording *recording, const struct job *job)
{
	const char *problem = job->values ? values_problem(recording) : NULL;

	if (problem)
		complain("%s: %s", recording->name, problem);
	return !problem;
}
