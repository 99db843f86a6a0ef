/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A report says how a recording's crash happened: the fault, the branches that went
 * wrong, and each stream's backtrace and last calls.  report_make() works out the
 * facts, and print_text.c and print_json.c print them.
 */
#ifndef PTSNAP_REPORT_REPORT_H
#define PTSNAP_REPORT_REPORT_H

#include "calls/stack.h"
#include "report/root_cause.h"

/* The address of an instruction, and the function that it is in. */
struct place {
	u64 address;
	struct function function;
};

enum frame_source {
	FROM_TRACE,
	FROM_STACK, /* by unwinding the saved one */
	FROM_LOG, /* the kernel's */
};

/* Is more than the function's name known?  The log may give only that. */
static inline bool place_has_address(const struct place *place)
{
	return place->address || !place->function.name;
}

struct backtrace_frame {
	struct place place; /* the instruction that was running, or that made the call */
	u64 address; /* as a debugger shows it: for a call, where it returns to */
	enum frame_kind left_by; /* the kind of the next frame inwards; unused in the first */
	enum frame_source source;
	u32 depth; /* with FROM_TRACE, in the final stack */
	bool uncertain; /* with FROM_TRACE, the call that it made may have ended unseen */
	bool is_aftermath; /* it is in a fault's handler or on the way to abort(), as all inner ones are */
	u8 cycle; /* in the first frame of a folded recursion, how many frames one round has; else 0 */
	u64 repeats; /* how many identical frames of a recursion it stands for; else 1 */
	u64 omitted; /* frames left out after it, in a very deep stack */
};

struct backtrace {
	ARRAY(struct backtrace_frame) frames; /* innermost first */
	bool complete; /* it reaches the task's entry point; else older frames are unknown */
	size_t floor; /* the final stack's frames below this depth were of another coroutine */
};

/* The longest sequence of calls that is recognised as a loop. */
#define MAX_LOOP 8

/* One line of the last calls: an open call, a completed one, or a loop of completed ones. */
struct recent_call {
	u32 depth;
	bool open; /* the call had not returned */
	u64 repeats; /* how many times the sequence in @functions ran */
	size_t count; /* of @functions; 0 in a line that stands for omitted calls */
	struct function functions[MAX_LOOP];
};

struct recent_calls {
	ARRAY(struct recent_call) lines; /* oldest first */
	bool before_gap; /* the task called nothing more after a gap */
	bool shows_callee; /* the last line is the call that led to abort(), with none of its own */
	bool before_fault; /* they are those before the first fault, and not its handler's */
};

struct gap {
	u64 tsc;
	u64 instructions; /* how many were decoded before the gap */
	const char *problem;
	bool is_loss; /* false where the ring has overwritten what came after a kept trace */
};

/* A thread or a CPU; or with @task, a kernel's task that was asleep, and the CPU that it last ran on. */
struct subject {
	const struct stream *stream; /* one with no trace stands in for what was not recorded */
	int task; /* or 0 */
};

/* The summary of one subject. */
struct stream_report {
	const struct stream *stream;
	int task; /* as in struct subject */
	int tid; /* the task that was running at its end, or -1 */
	bool in_system_call;
	struct backtrace backtrace;
	struct recent_calls recent;
	size_t size; /* of the part that this is about, which ends at a kept moment or at the end */
	size_t skipped; /* bytes at the start of that part, which were not decoded */
	u64 instructions; /* how many were decoded */
	u64 uninterrupted; /* how many of those came after the last interrupt */
	u64 first_tsc; /* of the whole part; this and @last_tsc are 0 if it has no time */
	u64 last_tsc;
	ARRAY(struct gap) gaps;
};

/* How the place of a fault compares with the rest of the dump. */
enum check {
	CHECK_NONE, /* there is nothing to check the trace against */
	CHECK_REGISTERS, /* the saved registers agree */
	CHECK_STACK, /* the saved stack holds the call's return address */
	CHECK_DIFFERS, /* the trace ends elsewhere, and the place is that of the registers */
	CHECK_LOG, /* the trace does not show it, and the place is that of the log */
};

struct fault {
	bool known;
	bool is_traced; /* the trace shows both the kernel's crash and this place */
	struct place place;
	char instruction[160]; /* empty if there is no code */
	enum check check;
	const struct ptsnap_kept *signal; /* the kept signal that it caused, or NULL */
};

enum finding_kind {
	FINDING_CORRUPT_RETURN,
	FINDING_WILD_BRANCH,
	FINDING_SMASHED_CANARY,
	FINDING_STACK_OVERFLOW,
	FINDING_UNCAUGHT_EXCEPTION,
	FINDING_DEADLOCK,
	FINDING_LEAKED_LOCK,
};

/* A place that is not known is zero. */
struct lock_wait {
	const struct waiter *waiter;
	struct place place; /* where it waits */
	struct place
		taken_at; /* where the owner took the one lock that its trace shows it holding */
};

struct finding {
	enum finding_kind kind;
	enum branch branch; /* BRANCH_NONE in a finding that is not about one */
	struct place place; /* in the function at fault; zero if that is not known */

	/* Of a branch */
	bool taken; /* false if the branch faulted, or was stopped, before it was taken */
	bool has_actual;
	struct place actual; /* where the branch went or would have gone, if @has_actual */
	struct place expected; /* a return's proper target; its address is 0 if unknown */

	/* Of a stack overflow */
	ARRAY(struct place)
	cycle; /* in each function that recurs, in the order of their first calls */
	u64 depth; /* how many frames those have */
	struct place origin; /* the call that began the recursion; zero if that is not known */

	/* Of an exception or a lock */
	int tid; /* that threw, waits or leaked; or -1 */
	struct backtrace thrown; /* at an exception's first throw, if that has left the stack */
	ARRAY(struct lock_wait) waits; /* in a deadlock, each waits for the next */
};

struct report {
	struct recording *recording;
	struct ptsnap_cause cause;
	const struct kept *kept; /* the earlier moment that this is about, or NULL for the end */
	const struct thread_state *thread; /* the first stream's saved registers, or NULL */
	const char *oops; /* the first headline of the crash in the kernel's log, or NULL */
	const char *panic; /* the "Kernel panic" line, if that is not @oops; else NULL */
	const struct log_line *headline; /* the line that has @oops, or NULL */
	const struct log_line
		*complaint; /* a watchdog's line about the task or CPU that hung, or NULL */
	bool is_bystander; /* the user chose the first stream, and another crashed */
	bool aborted; /* the program ended itself, from @abort_place in one of its own functions */
	struct place abort_place;
	struct fault fault;
	struct fault first_fault; /* one that the program's handler took before it died */
	struct root_cause root_cause; /* empty, unless cause_find() is called */
	ARRAY(struct finding) findings; /* the cause before its effects */
	ARRAY(struct stream_report) streams; /* the crashing stream's first */
	ARRAY(struct report) earlier; /* of each oops that was survived, and each stall, in order */
	ARRAY(struct stream *) stand_ins; /* see struct subject */
	u64 signature;
};

struct report_options {
	bool has_choice; /* the report is to be about @cpu, or if that is -1 about @tid */
	int tid, cpu;
	bool only_first; /* skip the other streams, once the crashing one is known */
	bool whole; /* decode all of the other streams, even where their ends are enough */
};

/* Decode @recording and fill in @report, which points into it.  Free with report_release(). */
void report_make(struct report *report, struct recording *recording,
		 const struct report_options *options);

/* Fill in @report as if @stream had ended at @kept, with the registers in @thread.  Either may be NULL. */
void report_make_kept(struct report *report, struct recording *recording,
		      const struct stream *stream, const struct kept *kept,
		      const struct thread_state *thread);
void report_release(struct report *report);

/* The name that users see, such as "corrupt-return". */
const char *finding_name(enum finding_kind kind);

/* Returns a hash that the same crash gives in every run. */
u64 signature_of(const struct report *report);

/* Returns the finding that the signature is made from, or NULL. */
const struct finding *signature_finding(const struct report *report);

/* Returns how many instructions the whole trace has: an estimate, if some of it was skipped. */
u64 stream_report_instructions(const struct stream_report *summary);

/* Returns the nanoseconds from @tsc to the end of the trace, or 0 if that is not known. */
u64 stream_report_age(const struct report *report, const struct stream_report *summary, u64 tsc);

#endif
