// SPDX-License-Identifier: GPL-2.0
/* The sentence of each kind of finding. */
#include "base/number.h"
#include "recording/task_switches.h"
#include "report/own_code.h"
#include "report/wording.h"

static void put_address(const struct place *place, FILE *file)
{
	char *name = function_place(&place->function, place->address);

	fprintf(file, "0x%" PRIx64, place->address);
	if (place->function.name || place->function.binary)
		fprintf(file, " (%s)", name);
	free(name);
}

static void put_corrupt_return(const struct finding *finding, FILE *file)
{
	if (finding->has_actual) {
		fputs(finding->taken ? "returned to " : "was about to return to ", file);
		put_address(&finding->actual, file);
		fputs(", and not", file);
	} else {
		fputs("could not return", file);
	}
	fputs(" to its caller", file);
	if (finding->expected.address) {
		fputs(" at ", file);
		put_address(&finding->expected, file);
	}
	if (!finding->has_actual)
		fputs(": its frame was overwritten", file);
}

static void put_wild_branch(const struct finding *finding, FILE *file)
{
	if (finding->branch == BRANCH_CALL)
		fputs(finding->taken ? "called " : "was about to call ", file);
	else
		fputs(finding->taken ? "jumped to " : "was about to jump to ", file);
	put_address(&finding->actual, file);
	fputs(finding->actual.function.is_code ? ", whose code was no longer there" :
						 ", which holds no code",
	      file);
}

static void put_and_free(char *text, FILE *file)
{
	fputs(text, file);
	free(text);
}

static void put_branch(const struct finding *finding, FILE *file)
{
	put_and_free(function_label(&finding->place.function), file);
	putc(' ', file);
	if (finding->kind == FINDING_CORRUPT_RETURN)
		put_corrupt_return(finding, file);
	else if (finding->kind == FINDING_WILD_BRANCH)
		put_wild_branch(finding, file);
	else
		fputs("found its stack canary overwritten", file);
}

static void put_overflow(struct recording *recording, const struct finding *finding, FILE *file)
{
	size_t count = finding->cycle.count;
	char depth[UNITS_SIZE];

	if (!count) {
		fputs("a stack overflow in ", file);
		put_and_free(word_place(recording, &finding->place), file);
		fputs(", with no recursion", file);
		return;
	}
	fputs("a stack overflow, as ", file);
	for (size_t i = 0; i < count; i++) {
		fputs(!i ? "" : i + 1 < count ? ", " : " and ", file);
		put_and_free(function_source_name(&finding->cycle.items[i].function), file);
	}
	fprintf(file, " called %s %s frames deep", count == 1 ? "itself" : "each other",
		units_count(finding->depth, depth));
	if (finding->origin.address) {
		fputs("; the recursion began in ", file);
		put_and_free(word_place(recording, &finding->origin), file);
	}
}

static void put_exception(const struct report *report, const struct finding *finding, FILE *file)
{
	fprintf(file, "%s ", report->recording->abort.exception ?: "an exception");
	if (!finding->place.address) {
		fputs("was not caught, and the trace does not tell where it was first thrown",
		      file);
		return;
	}
	fputs(finding->thrown.frames.count ? "was first thrown in " : "was thrown in ", file);
	put_and_free(word_place(report->recording, &finding->place), file);
	if (finding->tid != report->streams.items->tid)
		fprintf(file, ", by tid %d", finding->tid);
	fputs(finding->thrown.frames.count ? ", and in the end was not caught" :
					     ", and was not caught",
	      file);
}

static void put_task(const struct recording *recording, const struct waiter *waiter, int tid,
		     FILE *file)
{
	const char *name = task_find_name(recording, tid);

	fprintf(file, "%s %d", is_kernel_address(waiter->mutex) ? "task" : "tid", tid);
	if (name && is_kernel_address(waiter->mutex))
		fprintf(file, " (%s)", name);
}

static void put_wait(struct recording *recording, const struct lock_wait *wait, FILE *file)
{
	const struct waiter *waiter = wait->waiter;

	put_task(recording, waiter, waiter->tid, file);
	fputs(" waits", file);
	if (wait->place.address) {
		fputs(" in ", file);
		put_and_free(word_place(recording, &wait->place), file);
	}
	fputs(" for the mutex ", file);
	put_and_free(waiter->name ? demangle(waiter->name) :
				    xasprintf("at 0x%" PRIx64, waiter->mutex),
		     file);
}

static void put_deadlock(struct recording *recording, const struct finding *finding, FILE *file)
{
	array_for_each(wait, &finding->waits) {
		fputs(wait == finding->waits.items ? "" : "; ", file);
		put_wait(recording, wait, file);
		fputs(", which ", file);
		if (finding->waits.count == 1)
			fputs("it", file);
		else
			put_task(recording, wait->waiter, wait->waiter->owner, file);
		fputs(finding->waits.count == 1 ? " holds itself" : " holds", file);
		if (wait->taken_at.address) {
			fputs(", having locked in ", file);
			put_and_free(word_place(recording, &wait->taken_at), file);
		} else if (finding->waits.count == 1 && is_kernel_address(wait->waiter->mutex)) {
			fputs(", unless it got the task_struct of an owner that exited", file);
		}
	}
}

static void put_leak(struct recording *recording, const struct finding *finding, FILE *file)
{
	const struct lock_wait *wait = finding->waits.items;

	put_wait(recording, wait, file);
	fputs(", which ", file);
	if (finding->tid > 0)
		put_task(recording, wait->waiter, finding->tid, file);
	else
		fputs("a task", file);
	if (finding->place.address) {
		fputs(" locked in ", file);
		put_and_free(word_place(recording, &finding->place), file);
	} else {
		fputs(" locked", file);
	}
	fputs(wait->waiter->owner_is_gone ? ", and then exited without unlocking" :
					    "; that function returned without unlocking",
	      file);
}

char *word_finding(const struct report *report, const struct finding *finding)
{
	struct text text;
	FILE *file = text_open(&text);

	if (finding->kind == FINDING_STACK_OVERFLOW)
		put_overflow(report->recording, finding, file);
	else if (finding->kind == FINDING_UNCAUGHT_EXCEPTION)
		put_exception(report, finding, file);
	else if (finding->kind == FINDING_DEADLOCK)
		put_deadlock(report->recording, finding, file);
	else if (finding->kind == FINDING_LEAKED_LOCK)
		put_leak(report->recording, finding, file);
	else
		put_branch(finding, file);
	return text_close(&text);
}
