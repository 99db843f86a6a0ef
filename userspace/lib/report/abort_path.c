// SPDX-License-Identifier: GPL-2.0
#include "report/abort_path.h"
#include "report/own_code.h"

/* How many frames a program's hook may put between its runtime and abort(). */
#define MAX_HOOK_FRAMES 32

static const char *const enders[] = { "abort",
				      "raise",
				      "gsignal",
				      "pthread_kill",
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

size_t abort_path_mark(struct recording *recording, struct backtrace *backtrace, size_t first)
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

bool abort_path_has(const struct backtrace *backtrace, const char *const *patterns, size_t count)
{
	for (size_t i = 0; i < backtrace->frames.count && backtrace->frames.items[i].is_aftermath;
	     i++)
		if (is_among(backtrace, i, patterns, count))
			return true;
	return false;
}
