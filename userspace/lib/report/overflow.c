// SPDX-License-Identifier: GPL-2.0
/* The finding of a stack overflow, and of the recursion that led to it. */
#include <signal.h>

#include "recording/saved_stack.h"
#include "report/findings.h"
#include "report/own_code.h"

/* A function may use 128 bytes below the stack pointer, and a push or a probe a little more. */
#define BELOW_SP 256

/* A function recurs if it has this many frames, and one in MAX_RECURRING of them all. */
#define MIN_FRAMES 16
#define MAX_RECURRING 64

/* Count the frames of each function.  A tail call has none on the stack, and so does not count. */
static void count_frames(const struct backtrace *backtrace, struct table *counts)
{
	array_for_each(frame, &backtrace->frames) {
		size_t *count = table_get(counts, frame->place.function.start);

		if (!count) {
			count = xzalloc(sizeof(*count));
			table_put(counts, frame->place.function.start, count);
		}
		*count += frame->left_by != FRAME_JUMP;
	}
}

/* Fill in the functions that recur, in the order of their first calls, and their caller. */
static void find_recursion(struct finding *finding, const struct backtrace *backtrace)
{
	size_t least = max_u64(MIN_FRAMES, backtrace->frames.count / MAX_RECURRING);
	struct table counts = {};

	count_frames(backtrace, &counts);
	for (size_t i = backtrace->frames.count; i--;) {
		const struct place *place = &backtrace->frames.items[i].place;
		size_t *count = table_get(&counts, place->function.start);

		if (*count < least)
			continue;
		if (!finding->cycle.count && i + 1 < backtrace->frames.count)
			finding->origin = backtrace->frames.items[i + 1].place;
		*array_push(&finding->cycle) = *place;
		finding->depth += *count;
		*count = 0;
	}
	table_release(&counts, free);
}

/* Did the thread fault on its own frame?  Sets @has_caller to whether the rest of its stack is there. */
static bool faulted_on_frame(const struct final_stack *final, bool *has_caller)
{
	const struct thread_state *thread = final->thread;
	const struct saved_stack *stack;
	u64 low, high;

	if (!thread || final->signal != SIGSEGV || !thread->has_siginfo ||
	    (thread->signal_code != SEGV_MAPERR && thread->signal_code != SEGV_ACCERR))
		return false;
	stack = saved_stack_of(final->recording, final->stream, thread);
	*has_caller = stack->frames.count > 1;
	low = thread->registers[REGISTER_SP] - BELOW_SP;
	high = *has_caller ? stack->frames.items[1].sp : low + 2 * BELOW_SP;
	return thread->signal_address >= low && thread->signal_address < high &&
	       thread->signal_address != thread->ip;
}

static bool kernel_overflowed(const struct report *report, const struct final_stack *final)
{
	for (size_t depth = stack_floor(final->stack); depth <= final_stack_depth(final); depth++)
		if (!strcmp(final_stack_name(final, depth), "handle_stack_overflow"))
			return true;
	return report->oops && strstr(report->oops, "stack guard page was hit");
}

void overflow_find(struct report *report, const struct final_stack *final,
		   const struct backtrace *backtrace)
{
	struct finding finding = { FINDING_STACK_OVERFLOW };
	bool is_certain = true;
	size_t own;

	if (!backtrace->frames.count ||
	    (!kernel_overflowed(report, final) && !faulted_on_frame(final, &is_certain)))
		return;
	find_recursion(&finding, backtrace);
	/* A stack pointer that was overwritten faults in the same way, but has no callers. */
	if (!is_certain && !finding.cycle.count)
		return;
	own = own_frame_from(report->recording, backtrace, 0);
	finding.place = backtrace->frames.items[own < backtrace->frames.count ? own : 0].place;
	for (size_t i = finding.cycle.count; i--;)
		if (is_own_place(report->recording, &finding.cycle.items[i]))
			finding.place = finding.cycle.items[i];
	*array_push(&report->findings) = finding;
}
