// SPDX-License-Identifier: GPL-2.0
/*
 * A crash's signature: a hash that is the same each time the same bug strikes.  No address, time
 * or task goes into it.  Nor does anything that only a longer trace would show, such as an outer
 * tail call, unless it is what tells the bug from others.
 */
#include "base/hash.h"
#include "report/own_code.h"

#define FRAMES 3

static u64 hash_number(u64 hash, u64 number)
{
	char text[sizeof("18446744073709551615")];

	snprintf(text, sizeof(text), "%" PRIu64, number);
	return hash_word(hash, text);
}

/* Generated code with no name has only its address to go by. */
static bool has_name(const struct function *function)
{
	return function->name || function->binary;
}

/* V8 puts a mark before a name to say which of its compilers made the code. */
static void drop_tier(char *name)
{
	const char *rest = strchr(name, ':');

	if (rest && rest[1] && strchr("~^+*", rest[1]))
		memmove(name, rest + 2, strlen(rest + 2) + 1);
}

/* With @exactly, two places in one function differ. */
static u64 hash_place(u64 hash, struct recording *recording, const struct place *place,
		      bool exactly)
{
	struct source_line line;
	char *name;

	if (!has_name(&place->function))
		return hash_word(hash, "?");
	name = own_function_at(recording, place, &line);
	if (!exactly) {
		free(name);
		name = function_source_name(&place->function);
	}
	if (place->function.generated)
		drop_tier(name);
	hash = hash_word(hash, name);
	free(name);
	return exactly && line.file ? hash_number(hash, line.line) : hash;
}

/* Without a source line, the offset stands in.  Trace and stack agree on that of a return address. */
static u64 hash_site(u64 hash, struct recording *recording, const struct backtrace_frame *frame)
{
	const struct function *function = &frame->place.function;

	hash = hash_place(hash, recording, &frame->place, true);
	if (function->generated || !has_name(function) ||
	    lines_find_one(recording, function, frame->place.address).file)
		return hash;
	return hash_number(hash, frame->address - function->start);
}

/* Was the first stream stopped by its own doing, and not at whatever it happened to be running? */
static bool stopped_itself(const struct report *report)
{
	const struct thread_state *thread = report->thread;

	if (report->first_fault.signal && !report->aborted)
		return report->first_fault.signal->code > 0;
	if (report->cause.reason == PTSNAP_REASON_SIGNAL)
		return report->aborted || report->first_fault.known ||
		       (thread && thread->has_siginfo && thread->signal_code > 0);
	return report->cause.reason >= PTSNAP_REASON_PANIC && !report->complaint &&
	       !(report->oops && strstr(report->oops, "lockup"));
}

static u64 hash_frames(u64 hash, const struct report *report)
{
	const struct backtrace *backtrace = &report->streams.items->backtrace;
	const struct backtrace_frame *frames = backtrace->frames.items;
	size_t first = 0, taken = 0, count = backtrace->frames.count;
	bool has_own;

	while (first < count && frames[first].is_aftermath)
		first++;
	has_own = own_frame_from(report->recording, backtrace, first) < count;
	for (size_t i = first; i < count && taken < FRAMES; i++) {
		if (!has_name(&frames[i].place.function) ||
		    (has_own && !is_own_place(report->recording, &frames[i].place)) ||
		    (i && frames[i].left_by == FRAME_JUMP && (taken || !stopped_itself(report))))
			continue;
		hash = !taken++ && stopped_itself(report) ?
			       hash_site(hash, report->recording, &frames[i]) :
			       hash_place(hash, report->recording, &frames[i].place, false);
	}
	return hash;
}

/* A sum does not depend on which function or task of a cycle comes first. */
static u64 hash_finding(const struct report *report, const struct finding *finding)
{
	u64 sum = 0, hash = hash_word(HASH_START, finding_name(finding->kind));
	struct recording *recording = report->recording;

	array_for_each(place, &finding->cycle)
		sum += hash_place(hash, recording, place, false);
	if (finding->kind == FINDING_DEADLOCK || !finding->place.address)
		array_for_each(wait, &finding->waits)
			sum += hash_place(hash, recording, &wait->place, true);
	if (finding->kind == FINDING_UNCAUGHT_EXCEPTION)
		hash = hash_frames(hash_word(hash, recording->abort.exception ?: ""), report);
	if (sum || (finding->kind == FINDING_UNCAUGHT_EXCEPTION && !finding->thrown.frames.count))
		return sum ?: hash;
	return hash_place(hash, recording, &finding->place, !finding->branch);
}

const struct finding *signature_finding(const struct report *report)
{
	const struct finding *found = report->findings.count ? report->findings.items : NULL;

	if (!found || !found->waits.count)
		return found;
	/* Locks are the cause only of a hang, which a watchdog may end by abort() with no message. */
	if (stopped_itself(report) && (!report->aborted || report->recording->abort.text))
		return NULL;
	array_for_each(finding, &report->findings)
		if (finding->kind == found->kind &&
		    hash_finding(report, finding) < hash_finding(report, found))
			found = finding;
	return found;
}

/* The words of a headline, less those with a digit, which are addresses and counts. */
static u64 hash_headline(u64 hash, const char *headline)
{
	char *word, *copy = xstrdup(headline), *rest = copy;

	while ((word = strsep(&rest, " ")))
		if (!strpbrk(word, "0123456789"))
			hash = hash_word(hash, word);
	free(copy);
	return hash;
}

u64 signature_of(const struct report *report)
{
	const struct ptsnap_kept *handled = report->first_fault.signal;
	const struct finding *finding = signature_finding(report);
	u64 hash;

	/* With a finding, the signal is left out: it depends on what a wild address happens to hit. */
	if (finding)
		return hash_finding(report, finding);
	hash = hash_number(HASH_START, handled ? handled->signal : report->cause.signal);
	if (report->streams.count && report->streams.items->backtrace.frames.count)
		return hash_frames(hash, report);
	return hash_headline(hash, report->oops ?: "");
}
