// SPDX-License-Identifier: GPL-2.0
/* The fields' numbers are those of protos/perfetto/trace in Perfetto's source. */
#include "write/perfetto/protobuf.h"
#include "write/perfetto/trackevent.h"

enum {
	TRACE_PACKET = 1,

	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE = 10,
	PACKET_EVENT = 11,
	PACKET_INTERNED = 12,
	PACKET_FLAGS = 13,
	PACKET_TRACK = 60,

	INTERNED_CATEGORY = 1,
	INTERNED_NAME = 2,
	ENTRY_NUMBER = 1,
	ENTRY_TEXT = 2,

	TRACK_UUID = 1,
	TRACK_NAME = 2,
	TRACK_PROCESS = 3,
	TRACK_THREAD = 4,
	TRACK_PARENT = 5,
	TASK_PID = 1,
	THREAD_TID = 2,
	THREAD_NAME = 5,
	PROCESS_NAME = 6,

	EVENT_CATEGORY = 3,
	EVENT_ANNOTATION = 4,
	EVENT_TYPE = 9,
	EVENT_NAME_NUMBER = 10,
	EVENT_TRACK = 11,
	EVENT_NAME = 23,
	ANNOTATION_NUMBER = 4,
	ANNOTATION_TEXT = 6,
	ANNOTATION_NAME = 10,
};

#define FLAG_STATE_CLEARED 1

enum event_type {
	TYPE_BEGIN = 1,
	TYPE_END,
	TYPE_INSTANT,
};

/* A TracePacket that is being built.  It holds one nested message. */
struct packet {
	struct protobuf buffer;
	size_t start;
	size_t message;
};

static struct protobuf *begin_packet(struct packet *packet, u32 field)
{
	packet->buffer.size = 0;
	packet->start = protobuf_begin(&packet->buffer, TRACE_PACKET);
	protobuf_number(&packet->buffer, PACKET_SEQUENCE, 1);
	packet->message = protobuf_begin(&packet->buffer, field);
	return &packet->buffer;
}

/* Write the packet, after adding @value in @field unless @field is 0. */
static void end_packet(struct timeline *timeline, struct packet *packet, u32 field, u64 value)
{
	protobuf_end(&packet->buffer, packet->message);
	if (field)
		protobuf_number(&packet->buffer, field, value);
	protobuf_end(&packet->buffer, packet->start);
	fwrite(packet->buffer.data, 1, packet->buffer.size, timeline->file);
}

static void intern(struct protobuf *buffer, u32 table, u64 number, const char *text)
{
	size_t entry = protobuf_begin(buffer, table);

	protobuf_number(buffer, ENTRY_NUMBER, number);
	protobuf_text(buffer, ENTRY_TEXT, text);
	protobuf_end(buffer, entry);
}

void timeline_open(struct timeline *timeline, FILE *file)
{
	static const char *const categories[NR_CATEGORIES] = {
		[CATEGORY_CALL] = "call",   [CATEGORY_RESUMED] = "resumed",
		[CATEGORY_GAP] = "gap",	    [CATEGORY_SAMPLE] = "sample",
		[CATEGORY_CRASH] = "crash", [CATEGORY_FTRACE] = "ftrace",
		[CATEGORY_LOG] = "log",
	};
	struct packet packet;
	struct protobuf *buffer = begin_packet(&packet, PACKET_INTERNED);

	*timeline = (struct timeline){ .file = file };
	for (int i = CATEGORY_CALL; i < NR_CATEGORIES; i++)
		intern(buffer, INTERNED_CATEGORY, i, categories[i]);
	end_packet(timeline, &packet, PACKET_FLAGS, FLAG_STATE_CLEARED);
}

u64 timeline_name(struct timeline *timeline, const char *name)
{
	struct packet packet;

	intern(begin_packet(&packet, PACKET_INTERNED), INTERNED_NAME, ++timeline->names, name);
	end_packet(timeline, &packet, 0, 0);
	return timeline->names;
}

static struct protobuf *begin_track(struct timeline *timeline, struct packet *packet)
{
	protobuf_number(begin_packet(packet, PACKET_TRACK), TRACK_UUID, ++timeline->tracks);
	return &packet->buffer;
}

u64 timeline_track(struct timeline *timeline, u64 parent, const char *name)
{
	struct packet packet;
	struct protobuf *buffer = begin_track(timeline, &packet);

	protobuf_text(buffer, TRACK_NAME, name);
	if (parent)
		protobuf_number(buffer, TRACK_PARENT, parent);
	end_packet(timeline, &packet, 0, 0);
	return timeline->tracks;
}

/* Describe a thread, or a process if @tid is -1, and return its track. */
static u64 describe_task(struct timeline *timeline, int pid, int tid, const char *name)
{
	struct packet packet;
	struct protobuf *buffer = begin_track(timeline, &packet);
	size_t task = protobuf_begin(buffer, tid < 0 ? TRACK_PROCESS : TRACK_THREAD);

	protobuf_number(buffer, TASK_PID, pid);
	if (tid >= 0)
		protobuf_number(buffer, THREAD_TID, tid);
	protobuf_text(buffer, tid < 0 ? PROCESS_NAME : THREAD_NAME, name);
	protobuf_end(buffer, task);
	end_packet(timeline, &packet, 0, 0);
	return timeline->tracks;
}

u64 timeline_process(struct timeline *timeline, int pid, const char *name)
{
	return describe_task(timeline, pid, -1, name);
}

u64 timeline_thread(struct timeline *timeline, int pid, int tid, const char *name)
{
	return describe_task(timeline, pid, tid, name);
}

static struct protobuf *begin_event(struct packet *packet, u64 track, enum event_type type)
{
	protobuf_number(begin_packet(packet, PACKET_EVENT), EVENT_TYPE, type);
	protobuf_number(&packet->buffer, EVENT_TRACK, track);
	return &packet->buffer;
}

/* The time is capped, since Perfetto's times are signed. */
static void end_event(struct timeline *timeline, struct packet *packet, u64 time)
{
	end_packet(timeline, packet, PACKET_TIMESTAMP, min_u64(time, INT64_MAX));
}

static size_t begin_annotation(struct protobuf *buffer, const char *name)
{
	size_t start = protobuf_begin(buffer, EVENT_ANNOTATION);

	protobuf_text(buffer, ANNOTATION_NAME, name);
	return start;
}

static void annotate(struct protobuf *buffer, const char *name, const char *text)
{
	size_t start;

	if (!text)
		return;
	start = begin_annotation(buffer, name);
	protobuf_text(buffer, ANNOTATION_TEXT, text);
	protobuf_end(buffer, start);
}

void timeline_enter(struct timeline *timeline, u64 track, u64 time, enum category category,
		    u64 name, const char *arguments)
{
	struct packet packet;
	struct protobuf *buffer = begin_event(&packet, track, TYPE_BEGIN);

	protobuf_number(buffer, EVENT_CATEGORY, category);
	protobuf_number(buffer, EVENT_NAME_NUMBER, name);
	annotate(buffer, "arguments", arguments);
	end_event(timeline, &packet, time);
}

void timeline_leave(struct timeline *timeline, u64 track, u64 time, const char *result)
{
	struct packet packet;

	annotate(begin_event(&packet, track, TYPE_END), "result", result);
	end_event(timeline, &packet, time);
}

void timeline_mark(struct timeline *timeline, u64 track, const struct instant *instant)
{
	struct packet packet;
	struct protobuf *buffer = begin_event(&packet, track, TYPE_INSTANT);
	size_t start;

	protobuf_number(buffer, EVENT_CATEGORY, instant->category);
	protobuf_text(buffer, EVENT_NAME, instant->name);
	annotate(buffer, "detail", instant->detail);
	annotate(buffer, "task", instant->task);
	if (instant->tid >= 0) {
		start = begin_annotation(buffer, "tid");
		protobuf_number(buffer, ANNOTATION_NUMBER, instant->tid);
		protobuf_end(buffer, start);
	}
	end_event(timeline, &packet, instant->time);
}
