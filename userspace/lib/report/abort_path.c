// SPDX-License-Identifier: GPL-2.0
#include "report/abort_path.h"
#include "report/fault.h"
#include "report/own_code.h"
#include "report/saved_state.h"

/* How many nested signals are tried for a fault.  Each takes a search of the stack. */
#define MAX_HANDLERS 16

/* How many frames a program's hook may put between its runtime and abort(). */
#define MAX_HOOK_FRAMES 32

static const char *const enders[] = { "abort",
				      "raise",
				      "gsignal",
				      "runtime.dieFromSignal",
				      "runtime.fatalpanic",
				      "*rust_start_panic*" };

/* These call a hook of the program's, which may call abort() itself. */
static const char *const hook_callers[] = { "_ZSt9terminatev", "_ZN10__cxxabiv111__terminate*",
					    "__gxx_personality_v0", "*panic_with_hook*",
					    "_ZN4node5Abort*" };

static bool is_among(const struct backtrace *backtrace, size_t index, const char *const *patterns,
		     size_t count)
{
	return name_matches_any(backtrace->frames.items[index].place.function.name, patterns,
				count);
}

/*
 * If the frames from @first on are those of abort() or the like, mark them as aftermath, up to
 * the program's own function that led there.  Returns the index of that, or else @first.
 */
static size_t mark_abort(struct recording *recording, struct backtrace *backtrace, size_t first)
{
	size_t count = backtrace->frames.count, own = own_frame_from(recording, backtrace, first);
	bool aborts = false;

	for (size_t i = first; i < own; i++)
		aborts |= is_among(backtrace, i, enders, ARRAY_SIZE(enders));
	if (!aborts || own == count)
		return first;
	for (size_t i = own, end = min_u64(count, own + MAX_HOOK_FRAMES);
	     i < end && (i == own || backtrace->frames.items[i].left_by != FRAME_SIGNAL); i++)
		if (is_among(backtrace, i, hook_callers, ARRAY_SIZE(hook_callers)) &&
		    own_frame_from(recording, backtrace, i) < count)
			i = own = own_frame_from(recording, backtrace, i);
	for (size_t i = first; i < own; i++)
		backtrace->frames.items[i].is_aftermath = true;
	return own;
}

/* Find the outermost fault whose handler is running, and mark that.  Returns the fault's index, or 0. */
static size_t find_first_fault(struct report *report, const struct final_stack *final)
{
	struct backtrace_frame *frames = report->streams.items->backtrace.frames.items;
	size_t at = report->streams.items->backtrace.frames.count, tries = 0;
	struct saved_registers saved;

	while (at-- > 1 && tries < MAX_HANDLERS) {
		const struct backtrace_frame *frame = &frames[at];
		const struct frame *traced = frame->source == FROM_TRACE ?
						     final_stack_callee(final, frame->depth) :
						     NULL;

		if (frame->left_by != FRAME_SIGNAL || (traced && !traced->asynchronous))
			continue;
		tries++;
		if (!saved_find_registers(final, traced ? traced->resume : frame->address,
					  &saved) ||
		    !saved.faulted)
			continue;
		report->first_fault = (struct fault){ true, .place = frame->place,
						      .check = CHECK_DIFFERS };
		if (traced)
			report->first_fault = fault_describe(final, frame->depth);
		else
			fault_disassemble(&report->first_fault, final);
		for (size_t i = 0; i < at; i++)
			frames[i].is_aftermath = true;
		return at;
	}
	return 0;
}

const struct backtrace_frame *abort_path_find(struct report *report,
					      const struct final_stack *final)
{
	struct backtrace *backtrace = &report->streams.items->backtrace;
	size_t own, first = report->kept ? 0 : find_first_fault(report, final);

	own = mark_abort(report->recording, backtrace, first);
	report->aborted = own != first;
	if (!report->aborted)
		return NULL;
	report->abort_place = backtrace->frames.items[own].place;
	return &backtrace->frames.items[own];
}

bool abort_path_has(const struct backtrace *backtrace, const char *const *patterns, size_t count)
{
	for (size_t i = 0; i < backtrace->frames.count && backtrace->frames.items[i].is_aftermath;
	     i++)
		if (is_among(backtrace, i, patterns, count))
			return true;
	return false;
}
