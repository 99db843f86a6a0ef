/* SPDX-License-Identifier: GPL-2.0 */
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

/* How a function graph is written as ftrace events. */
struct events {
	struct event_layout entry;
	struct event_layout exit;
	u32 note_id;
};

/* Go by the kernel's own formats where @ftrace has them, and add the others. */
void events_define(struct events *events, struct recording *recording);

/* Each fills @out, of MAX_EVENT_SIZE bytes, and returns the event's size. */
size_t events_encode_call(const struct events *events, const struct call *call, u64 address,
			  u64 call_time, u64 time, u8 *out);
size_t events_encode_note(const struct events *events, int tid, const char *text, u8 *out);

/* The same for a line of the log, in MAX_LOG_EVENT_SIZE bytes.  The first returns @id. */
u32 events_define_log(struct ftrace *ftrace);
size_t events_encode_log(u32 id, const struct log_line *line, u8 *out);

#endif
