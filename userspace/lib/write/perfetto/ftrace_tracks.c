// SPDX-License-Identifier: GPL-2.0
/* Each buffer has a track, and below that one for each CPU.  The log has only the one. */
#include "write/common/event_text.h"
#include "write/common/log_events.h"
#include "write/perfetto/ftrace_tracks.h"

struct buffer_tracks {
	u64 parent;
	u64 *cpus;
};

struct writer {
	struct timeline *timeline;
	const struct ftrace *ftrace;
	size_t log; /* the index that the log's buffer has, if there is a log */
	struct buffer_tracks *tracks;
};

static u64 describe_buffer(struct writer *writer, const struct merged_event *event, bool is_log)
{
	const struct ftrace_buffer *buffer = event->buffer;
	struct text name;
	u64 track;

	fputs(is_log ? "kernel log" : "ftrace", text_open(&name));
	if (!is_log && buffer->name[0])
		fprintf(name.file, " %s", buffer->name);
	if (event->perf_time & OWN_CLOCK)
		fprintf(name.file, " (on a clock of its own, %s)", buffer->clock);
	track = timeline_track(writer->timeline, 0, text_close(&name));
	free(name.data);
	return track;
}

static u64 find_track(struct writer *writer, const struct merged_event *event, bool is_log)
{
	struct buffer_tracks *tracks =
		&writer->tracks[event->buffer - writer->ftrace->buffers.items];
	char name[32];

	if (!tracks->parent) {
		tracks->parent = describe_buffer(writer, event, is_log);
		tracks->cpus = xzalloc(MAX_CPUS * sizeof(u64));
	}
	if (is_log || event->cpu >= MAX_CPUS)
		return tracks->parent;
	if (!tracks->cpus[event->cpu]) {
		snprintf(name, sizeof(name), "CPU %u", event->cpu);
		tracks->cpus[event->cpu] = timeline_track(writer->timeline, tracks->parent, name);
	}
	return tracks->cpus[event->cpu];
}

static void write_event(void *context, const struct merged_event *event,
			const struct event_text *text)
{
	struct writer *writer = context;
	bool is_log = event->buffer == writer->ftrace->buffers.items + writer->log;
	u64 track = find_track(writer, event, is_log), time = event->perf_time & ~OWN_CLOCK;

	if (event->lost)
		timeline_mark(writer->timeline, track,
			      &(struct instant){ CATEGORY_GAP, time, "gap",
						 "earlier events were overwritten", -1 });
	timeline_mark(writer->timeline, track,
		      &(struct instant){ is_log ? CATEGORY_LOG : CATEGORY_FTRACE, time,
					 is_log ? text->text : text->name,
					 is_log ? NULL : text->text, event->tid, text->task });
}

static void queue_event(void *printer, const struct merged_event *event)
{
	event_printer_add(printer, event);
}

void ftrace_tracks_write(struct timeline *timeline, struct recording *recording)
{
	struct writer writer = { timeline, &recording->ftrace, recording->ftrace.buffers.count };
	struct event_printer *printer;

	if (recording->previous_boot)
		recording_remark(
			recording,
			"the events of another boot have no place on this timeline; 'ptconvert show' lists them");
	log_events_add(recording);
	if (!ftrace_has_events(writer.ftrace))
		return;
	writer.tracks = xzalloc(writer.ftrace->buffers.count * sizeof(*writer.tracks));
	printer = event_printer_create(recording, write_event, &writer);
	merge_events(recording, -1, queue_event, printer);
	event_printer_finish(printer);
	for (size_t i = 0; i < writer.ftrace->buffers.count; i++)
		free(writer.tracks[i].cpus);
	free(writer.tracks);
}
