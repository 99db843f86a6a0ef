/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ftrace events that we make ourselves: calls and returns decoded from PT, notes about the
 * trace, and lines of the kernel's log.
 */
#ifndef PTSNAP_WRITE_COMMON_SYNTHETIC_EVENTS_H
#define PTSNAP_WRITE_COMMON_SYNTHETIC_EVENTS_H

#include "calls/call.h"

#define MAX_EVENT_SIZE 1024
#define MAX_LOG_EVENT_SIZE 4000

struct event_field {
	u32 offset;
	u32 size; /* 0 if the format has no such field */
};

struct event_layout {
	u32 id;
	u32 size;
	struct event_field function, depth, call_time, return_time;
};

/* The layouts and ids of the events that a function graph is made of. */
struct graph_events {
	struct event_layout entry;
	struct event_layout exit;
	u32 note_id;
};

/* Fill @events from the kernel's own formats, and add to @recording those that it lacks. */
void synthetic_define_graph(struct graph_events *events, struct recording *recording);

/* Each encodes one event into @out, of MAX_EVENT_SIZE bytes, and returns its size. */
size_t synthetic_encode_call(const struct graph_events *events, const struct call *call,
			     u64 address, u64 call_time, u64 time, u8 *out);
size_t synthetic_encode_note(const struct graph_events *events, int tid, const char *text, u8 *out);

/* Add the format of the log's events to @ftrace, and return its id. */
u32 synthetic_define_log(struct ftrace *ftrace);
/* Encode @line into @out, of MAX_LOG_EVENT_SIZE bytes, and return the event's size. */
size_t synthetic_encode_log(u32 id, const struct log_line *line, u8 *out);

#endif
