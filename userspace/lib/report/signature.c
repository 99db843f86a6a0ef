// SPDX-License-Identifier: GPL-2.0
/*
 * A crash's signature: a hash that is the same each time the same crash happens.
 * No address, time or task goes into it.  Only a few frames do, because how many
 * are known depends on where the ring happened to wrap.
 */
#include "base/hash.h"
#include "report/report.h"

#define FRAMES 3

/* Functions that end a program for a reason that lies in their callers. */
static const char *const abort_functions[] = {
	"abort",
	"raise",
	"gsignal",
	"__assert_fail",
	"__assert_perror_fail",
	"__stack_chk_fail*",
	"__chk_fail",
	"__cxa_throw",
	"__cxa_rethrow",
	"malloc_printerr",
	"panic",
	"vpanic",
};

static void add_function(u64 *hash, const struct function *function)
{
	char *label = function->name || function->binary ? function_label(function) : xstrdup("?");

	/* "f.cold" and "f.isra.0" come and go between builds. */
	if (function->name)
		label[strcspn(label, ".")] = '\0';
	*hash = hash_word(*hash, label);
	free(label);
}

/*
 * Returns the index of the first frame to hash.  It is outside the functions above,
 * and outside the program's own handler of a fault.
 */
static size_t first_hashed_frame(const struct report *report, const struct backtrace *backtrace)
{
	size_t first = 0;

	for (size_t i = 0; i < backtrace->frames.count; i++) {
		const struct backtrace_frame *frame = &backtrace->frames.items[i];

		if (report->first_fault.known && i && frame->left_by == FRAME_SIGNAL)
			first = i;
		if (name_matches_any(frame->place.function.name, abort_functions,
				     ARRAY_SIZE(abort_functions)))
			first = i + 1;
	}
	return first;
}

u64 signature_of(const struct report *report)
{
	u64 hash = HASH_START;
	const struct backtrace *backtrace;
	char signal[16];
	size_t first;

	/*
	 * With a finding, leave out the signal: it depends on what a wild address
	 * happens to hit.
	 */
	if (report->findings.count) {
		hash = hash_word(hash, finding_name(report->findings.items[0].kind));
		add_function(&hash, &report->findings.items[0].place.function);
		return hash;
	}
	snprintf(signal, sizeof(signal), "%u", report->cause.signal);
	hash = hash_word(hash, signal);
	if (!report->streams.count)
		return hash;
	backtrace = &report->streams.items[0].backtrace;
	first = first_hashed_frame(report, backtrace);
	for (size_t i = first; i < min_u64(first + FRAMES, backtrace->frames.count); i++)
		add_function(&hash, &backtrace->frames.items[i].place.function);
	return hash;
}
