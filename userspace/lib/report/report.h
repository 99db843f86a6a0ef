/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_REPORT_REPORT_H
#define PTSNAP_REPORT_REPORT_H

#include "calls/stack.h"

/* An instruction, in its function. */
struct place {
	u64 address;
	struct function function;
};

struct backtrace_frame {
	struct place place; /* the instruction that was running, or that made the call */
	u64 address; /* as a debugger shows it: for a call, where it returns to */
	enum frame_kind link; /* how the frame before this one was entered; unset in the first */
	u64 repeats; /* how many times a runaway recursion has it in a row; else 1 */
	u64 omitted; /* frames left out after it, in a very deep stack */
};

struct backtrace {
	ARRAY(struct backtrace_frame) frames; /* innermost first */
	bool complete; /* else older frames are unknown */
};

#define MAX_LOOP 8

/* One line of the last calls. */
struct recent_call {
	u32 depth;
	bool open; /* it had not returned */
	u64 repeats; /* of all of @functions in turn */
	size_t count; /* 0 for earlier calls that are left out */
	struct function functions[MAX_LOOP];
};

struct recent_calls {
	ARRAY(struct recent_call) lines; /* oldest first */
	bool before_gap; /* nothing could be decoded after them */
};

struct gap {
	u64 tsc;
	u64 instructions; /* that were decoded before it */
	const char *problem;
};

/* What one stream shows. */
struct stream_report {
	const struct stream *stream;
	int tid; /* the task that was running at its end, or -1 */
	bool in_system_call;
	struct backtrace backtrace;
	struct recent_calls recent;
	size_t skipped; /* bytes at its start, which were not decoded */
	u64 instructions; /* in the rest */
	u64 uninterrupted; /* how many of those came after the last interrupt */
	u64 first_tsc; /* of the whole trace; both are 0 if it has no time */
	u64 last_tsc;
	ARRAY(struct gap) gaps;
};

enum check {
	CHECK_NONE, /* there is nothing to check the trace against */
	CHECK_REGISTERS, /* they agree */
	CHECK_STACK, /* it holds the return address */
	CHECK_DIFFERS, /* the trace ends elsewhere, and the place is that of the registers */
	CHECK_LOG, /* the trace does not show it, and the place is that of the log */
};

struct fault {
	bool known;
	bool is_traced; /* the trace shows the kernel dying of it */
	struct place place;
	char instruction[160]; /* empty if there is no code */
	enum check check;
};

enum finding_kind {
	FINDING_CORRUPT_RETURN,
	FINDING_WILD_BRANCH,
	FINDING_SMASHED_CANARY,
};

struct finding {
	enum finding_kind kind;
	enum branch branch;
	struct place place; /* the function at fault, and its branch */
	bool taken; /* else it faulted, or was stopped, first */
	bool has_actual;
	struct place actual;
	struct place expected; /* of a return; its address is 0 if the call was not seen */
};

/* How a recording's crash happened. */
struct report {
	struct recording *recording;
	const struct thread_state *thread; /* that crashed, or NULL */
	const char *oops; /* the log's first line about it, or NULL */
	const char *panic; /* and its last, if that is another */
	struct fault fault;
	struct fault first_fault; /* one that the program's handler took before it died */
	ARRAY(struct finding) findings; /* the cause before its effects */
	ARRAY(struct stream_report) accounts; /* the crashing stream's first */
	u64 signature;
};

struct report_options {
	const struct stream *first; /* to treat as the crashing one, or NULL */
	bool only_first;
	bool whole; /* decode all of a long trace, and not only its end */
};

void report_make(struct report *report, struct recording *recording,
		 const struct report_options *options);
void report_release(struct report *report);

const char *finding_name(enum finding_kind kind);

#endif
