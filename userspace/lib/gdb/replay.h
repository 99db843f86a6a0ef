/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A debugger's place in a recording's past.  The history grows as it goes back, and its values
 * are recovered only when one is asked for.
 */
#ifndef PTSNAP_GDB_REPLAY_H
#define PTSNAP_GDB_REPLAY_H

#include "values/values.h"

/* A thread or a CPU, as gdb knows it: by its index plus 1. */
struct replay_thread {
	const struct stream *stream; /* or NULL */
	const struct thread_state *saved; /* or NULL */
	u32 number; /* in the history, or NO_POSITION */
};

struct replay {
	struct recording *recording;
	struct history_end end;
	struct thread_state fault;
	ARRAY(struct replay_thread) threads;
	struct values *values;
	u32 length; /* that was asked of the history */
	u32 position; /* the steps before it have run; at the crash it is the count of steps */
	u32 barrier; /* how far from the end the last stop at an obstacle was, or NO_POSITION */
};

enum watch_kind {
	WATCH_WRITES = 1,
	WATCH_READS = 2,
};

struct watchpoint {
	u64 address;
	u64 size;
	u8 kinds; /* a mask of enum watch_kind */
};

/* What a run is to stop at. */
struct stops {
	ARRAY(u64) breakpoints;
	ARRAY(struct watchpoint) watchpoints;
	const struct replay_thread *only; /* the thread whose hits count, or NULL for all */
	bool (*is_interrupted)(void *context);
	void *context;
};

enum stop_reason {
	STOP_STEPPED,
	STOP_BREAKPOINT,
	STOP_WATCHPOINT,
	STOP_INTERRUPTED,
	STOP_OBSTACLE, /* a gap or the like, which the next move passes */
	STOP_EDGE, /* an end of the history */
};

struct stop {
	enum stop_reason reason;
	const struct replay_thread *thread; /* or NULL for the one that was to move */
	char *message; /* or NULL; the caller frees it */
	struct watchpoint watchpoint; /* with STOP_WATCHPOINT */
	bool is_unchanged; /* with that: gdb would see no change in the value */
	u64 unplaced; /* stores of no known address that were passed, if there are watchpoints */
};

/* replay.c.  Complains and returns false if @recording has no instructions to go back over. */
bool replay_open(struct replay *replay, struct recording *recording);
void replay_close(struct replay *replay);

/* Make the history longer.  Returns how far that moved each position, or 0 if it cannot be. */
u32 replay_extend(struct replay *replay);

/* Returns the values, recovering them first if need be.  That may extend the history. */
struct values *replay_values(struct replay *replay);

/* Returns @thread's next step, or NO_POSITION if it takes no more. */
u32 replay_next_step(const struct replay *replay, const struct replay_thread *thread);

/* Such as "exited", or NULL if there is nothing to say of @thread at this position. */
const char *replay_thread_state(const struct replay *replay, const struct replay_thread *thread);

/* @reg is a general register, or NR_GENERAL for the instruction pointer. */
struct value replay_register(struct replay *replay, const struct replay_thread *thread,
			     unsigned int reg);
struct value replay_byte(struct replay *replay, u64 address);

/* move.c */
struct stop replay_step(struct replay *replay, const struct replay_thread *thread,
			const struct stops *stops, bool is_backward);
struct stop replay_run(struct replay *replay, const struct stops *stops, bool is_backward);

static inline const struct history *replay_history(const struct replay *replay)
{
	return &replay->values->history;
}

static inline bool replay_is_at_end(const struct replay *replay)
{
	return replay->position == replay_history(replay)->steps.count;
}

#endif
