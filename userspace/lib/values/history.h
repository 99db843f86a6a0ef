/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A history is the end of what a process or a kernel ran: one array of steps, in which the
 * threads or CPUs are merged by time.  A step's index is called its *position*.
 */
#ifndef PTSNAP_VALUES_HISTORY_H
#define PTSNAP_VALUES_HISTORY_H

#include "decode/flow.h"
#include "values/operation.h"

#define NO_POSITION UINT32_MAX

/* The most steps in a history.  Recovering their values takes under a gigabyte. */
#define MAX_HISTORY (UINT32_C(4) << 20)

/* An instruction, however often it ran. */
struct site {
	u64 address;
	struct function function;
	u8 length; /* 0 if the code is not known */
	u8 code[MAX_INSTRUCTION_SIZE];
	u8 branch; /* an enum branch */
	struct operation operation;
};

enum step_kind {
	STEP_INSTRUCTION,
	/* The site of each of these is the instruction that was to run next. */
	STEP_STOP, /* the thread was interrupted, or its history ends */
	STEP_RESUME, /* it came back from the kernel, which was not traced */
	STEP_SIGNAL, /* it enters a signal handler */
	STEP_INTERRUPT, /* it enters the kernel's handler of an interrupt or an exception */
	STEP_ENTRY, /* the CPU enters the kernel from user mode, which was not traced */
	STEP_GAP, /* code ran that the trace does not show */
};

struct step {
	u32 site : 28;
	u32 kind : 4;
};

/* The registers that a dump has for a thread, just after one of its steps. */
struct anchor {
	u32 position;
	struct thread_state state;
	bool is_call; /* as in struct history_end */
};

struct gap_reason {
	u32 position;
	const char *problem;
	bool is_loss; /* as in struct flow_step */
};

struct history_thread {
	const struct stream *stream;
	u32 first; /* its first and last positions */
	u32 last;
	bool is_whole; /* its trace has nothing before @first */
};

/* Steps of one thread that ran at one time, as far as the trace can tell. */
struct chunk {
	u32 first;
	u32 thread;
	u32 previous; /* the chunks of the same thread, or NO_POSITION */
	u32 next;
	u64 tsc;
	u64 earliest; /* bounds on the true time of each step */
	u64 latest;
	int tid;
	/* Another thread's steps from @early up to @late may have run before or after these. */
	u32 early;
	u32 late;
	bool is_contended; /* there are such steps */
	/* Running counts of the chunks, this one included, during which: */
	u32 unseen; /* another thread ran, and the trace does not show what */
	u32 in_kernel; /* another thread was in a system call */
};

/* Where a history ends. */
struct history_end {
	const struct stream *stream;
	const struct kept *kept; /* a moment in @stream, or NULL for its end */
	/*
	 * Registers from which @stream did not go on, or NULL for those that the dump saved.
	 * The history is cut where they were: what ran later only handled a crash.
	 */
	const struct thread_state *fault;
	bool is_call; /* @fault is at a call that never returned, and may lack some registers */
	bool is_alone; /* leave out the other threads */
};

struct history {
	struct recording *recording;
	ARRAY(struct site *) sites;
	ARRAY(struct step) steps;
	ARRAY(struct chunk) chunks;
	ARRAY(struct history_thread) threads; /* the first is the stream that ends it */
	ARRAY(struct anchor) anchors; /* by position, as are the gaps */
	ARRAY(struct gap_reason) gaps;
	size_t start; /* the offset in the first thread's trace from which it was decoded */
	u64 hooked_sp; /* if the first thread ends in a crash hook, the stack pointer that this saw */
	bool has_presumed; /* some of its code may not be what ran */
	bool is_kernel; /* its threads are CPUs, or trace the kernel */
	bool is_whole; /* the trace has nothing before it */
	bool ends_at_fault; /* it was asked to, and the trace has that */
	bool has_aftermath; /* more ran between its end and the dump */
	bool others_ran_on; /* not only to handle a crash */
};

/*
 * Decode about the last @limit steps before @end, of all the threads that share its memory.
 * The history may be empty.  Free it with history_release().
 */
void history_load(struct history *history, struct recording *recording,
		  const struct history_end *end, u32 limit);
void history_release(struct history *history);

const struct chunk *history_chunk(const struct history *history, u32 position);

/* The same thread's next step and the one before.  Each returns NO_POSITION if there is none. */
u32 history_next(const struct history *history, u32 position);
u32 history_previous(const struct history *history, u32 position);

/* Returns why the step at @position is a STEP_GAP, or NULL if it is not. */
const struct gap_reason *history_gap(const struct history *history, u32 position);

/* Returns the position after @chunk's last. */
static inline u32 chunk_end(const struct history *history, const struct chunk *chunk)
{
	return chunk + 1 < history->chunks.items + history->chunks.count ? chunk[1].first :
									   history->steps.count;
}

/* Did another thread run during @chunk, which the trace does not show? */
static inline bool chunk_is_unseen(const struct history *history, const struct chunk *chunk)
{
	return chunk->unseen != (chunk > history->chunks.items ? chunk[-1].unseen : 0);
}

static inline const struct site *history_site(const struct history *history, u32 position)
{
	return history->sites.items[history->steps.items[position].site];
}

static inline enum step_kind history_kind(const struct history *history, u32 position)
{
	return history->steps.items[position].kind;
}

#endif
