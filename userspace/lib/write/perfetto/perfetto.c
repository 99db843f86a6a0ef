// SPDX-License-Identifier: GPL-2.0
/* An export to Perfetto: each call is a slice, and gaps, samples and the crash are instants. */
#include <search.h>
#include <signal.h>

#include "base/message.h"
#include "base/outfile.h"
#include "base/table.h"
#include "calls/search.h"
#include "decode/flow.h"
#include "recording/clock.h"
#include "recording/task_switches.h"
#include "values/call_values.h"
#include "write/common/export.h"
#include "write/perfetto/ftrace_tracks.h"

/* Perfetto drops a slice that is 255 deep, and then pairs the rest wrongly. */
#define MAX_DEPTH 250

/* The calls of one task in one stream. */
struct track {
	u64 number;
	size_t count;
	u32 depths[MAX_DEPTH]; /* of the calls that have not returned */
};

/* A function whose name has been interned in the file. */
struct known_name {
	const void *owner; /* the function's name, or else its binary */
	u64 offset;
	u64 number;
};

struct perfetto {
	struct recording *recording;
	struct timeline timeline;
	void *names;
	u64 too_deep;
	bool crash_is_marked;

	const struct stream *stream;
	u64 cpu_track;
	u64 time; /* of the stream's last event */
	struct table tracks_by_tid;
	ARRAY(struct track *) tracks;
};

/*
 * Returns the time for the stream's next event: @time, but always later than the last.  A short
 * call has no duration in PT, and would not be drawn.
 */
static u64 advance(struct perfetto *perfetto, u64 time)
{
	perfetto->time = max_u64(perfetto->time + 1, min_u64(time, INT64_MAX));
	return perfetto->time;
}

/* A CPU's calls nest only within one task, so each task gets a track below the CPU's. */
static u64 describe_track(struct perfetto *perfetto, int tid)
{
	const struct stream *stream = perfetto->stream;
	char name[64] = "an unknown task";

	if (!stream_is_cpu(stream) && stream->info.tid > 0 && stream->info.pid > 0)
		return timeline_thread(&perfetto->timeline, stream->info.pid, tid, stream->comm);
	if (tid >= 0)
		snprintf(name, sizeof(name), "%s %d",
			 task_find_name(perfetto->recording, tid) ?: "task", tid);
	return timeline_track(&perfetto->timeline, perfetto->cpu_track, name);
}

static struct track *use_track(struct perfetto *perfetto, int tid)
{
	struct track *track = table_get(&perfetto->tracks_by_tid, (u32)tid);

	if (track)
		return track;
	track = xzalloc(sizeof(*track));
	track->number = describe_track(perfetto, tid);
	table_put(&perfetto->tracks_by_tid, (u32)tid, track);
	*array_push(&perfetto->tracks) = track;
	return track;
}

static int compare_names(const void *a, const void *b)
{
	const struct known_name *first = a, *second = b;

	return compare_u64((uintptr_t)first->owner, (uintptr_t)second->owner) ?:
		       compare_u64(first->offset, second->offset);
}

static u64 name_of(struct perfetto *perfetto, const struct function *function)
{
	struct known_name key = { (const void *)function->name ?: function->binary,
				  function->offset };
	struct known_name **found = tfind(&key, &perfetto->names, compare_names);
	char *label;

	if (found)
		return (*found)->number;
	label = function_marked_label(function);
	key.number = timeline_name(&perfetto->timeline, label);
	must(tsearch(xmemdup(&key, sizeof(key)), &perfetto->names, compare_names));
	free(label);
	return key.number;
}

/* End the slices of the calls that are at least @depth deep. */
static void unwind(struct perfetto *perfetto, struct track *track, u32 depth, u64 time,
		   const char *result)
{
	for (; track->count && track->depths[track->count - 1] >= depth; track->count--)
		timeline_leave(&perfetto->timeline, track->number, time,
			       track->depths[track->count - 1] == depth ? result : NULL);
}

static void unwind_all(struct perfetto *perfetto)
{
	u64 time = advance(perfetto, 0);

	array_for_each(track, &perfetto->tracks)
		unwind(perfetto, *track, 0, time, NULL);
}

static void mark(struct perfetto *perfetto, u64 track, struct instant instant)
{
	instant.time = advance(perfetto, instant.time);
	timeline_mark(&perfetto->timeline, track, &instant);
}

static void take_call(void *context, const struct call *call)
{
	struct perfetto *perfetto = context;
	u64 time = clock_time(&perfetto->recording->clock, call->tsc);
	struct track *track = use_track(perfetto, call->tid);

	if (call->kind == CALL_GAP) {
		unwind_all(perfetto);
		mark(perfetto, track->number,
		     (struct instant){ CATEGORY_GAP, time, "gap", call->problem, -1 });
		if (call->is_loss)
			flow_miss(perfetto->recording, perfetto->stream, call->problem);
		return;
	}
	if (call->kind == CALL_SAMPLE) {
		mark(perfetto, track->number,
		     (struct instant){ CATEGORY_SAMPLE, time, call->sample->event, NULL,
				       call->sample->tid });
		return;
	}
	time = advance(perfetto, time);
	unwind(perfetto, track, call->depth, time, call->kind == CALL_LEAVE ? call->values : NULL);
	if (call->kind != CALL_ENTER)
		return;
	if (track->count == MAX_DEPTH) {
		perfetto->too_deep++;
		return;
	}
	track->depths[track->count++] = call->depth;
	timeline_enter(&perfetto->timeline, track->number, time,
		       call->resumed ? CATEGORY_RESUMED : CATEGORY_CALL,
		       name_of(perfetto, &call->function), call->values);
}

static bool has_crashed(const struct ptsnap_cause *cause)
{
	return cause->reason && cause->reason != PTSNAP_REASON_SNAPSHOT;
}

static void mark_crash(struct perfetto *perfetto, u64 track)
{
	const struct ptsnap_cause *cause = &perfetto->recording->cause;
	char name[32];

	if (cause->reason == PTSNAP_REASON_SIGNAL)
		snprintf(name, sizeof(name), "crash: SIG%s",
			 sigabbrev_np((int)cause->signal) ?: "?");
	else
		snprintf(name, sizeof(name), "crash: %s",
			 cause->reason == PTSNAP_REASON_PANIC ? "panic" :
			 cause->reason == PTSNAP_REASON_OOPS  ? "oops" :
								"warning");
	mark(perfetto, track,
	     (struct instant){ CATEGORY_CRASH, cause->time, name, NULL, cause->tid });
	perfetto->crash_is_marked = true;
}

static void write_stream(struct perfetto *perfetto, const struct stream *stream,
			 const struct call_query *query)
{
	struct recording *recording = perfetto->recording;
	struct last_calls last;
	char name[32];

	perfetto->stream = stream;
	perfetto->time = 0;
	perfetto->cpu_track = 0;
	snprintf(name, sizeof(name), "CPU %d", stream->info.cpu);
	if (stream_is_cpu(stream))
		perfetto->cpu_track = timeline_track(&perfetto->timeline, 0, name);
	else if (stream->info.tid == stream->info.pid && stream->info.pid > 0)
		timeline_process(&perfetto->timeline, stream->info.pid, stream->comm);

	if (query->limit) {
		calls_search_last(recording, stream, query, &last);
		last_calls_replay(&last, take_call, perfetto);
		last_calls_release(&last);
	} else {
		calls_search(recording, stream, query, take_call, perfetto);
	}
	if (has_crashed(&recording->cause) && !perfetto->crash_is_marked &&
	    recording_is_cause(recording, stream))
		mark_crash(perfetto, use_track(perfetto, recording->cause.tid)->number);
	unwind_all(perfetto);

	table_release(&perfetto->tracks_by_tid, free);
	perfetto->tracks.count = 0;
}

bool export_perfetto(const struct export *export)
{
	struct recording *recording = export->recording;
	struct perfetto perfetto = { .recording = recording };
	const struct call_query query = { -1, .limit = export->limit,
					  .source = export->has_values ? calls_with_values : NULL };
	struct outfile out;

	if (!outfile_open(&out, export->output, export->output->name))
		return false;
	timeline_open(&perfetto.timeline, out.file);
	array_for_each(stream, &export->streams)
		write_stream(&perfetto, *stream, &query);
	ftrace_tracks_write(&perfetto.timeline, recording);
	perfetto.time = 0;
	if (has_crashed(&recording->cause) && !perfetto.crash_is_marked)
		mark_crash(&perfetto, timeline_track(&perfetto.timeline, 0, "crash"));
	if (perfetto.too_deep)
		recording_miss(
			recording,
			"%" PRIu64
			" calls are nested deeper than Perfetto can show; 'ptconvert calls' lists them",
			perfetto.too_deep);
	tdestroy(perfetto.names, free);
	free(perfetto.tracks.items);
	return outfile_commit(&out);
}
