// SPDX-License-Identifier: GPL-2.0
/* A report, for a person. */
#include <unistd.h>

#include "base/message.h"
#include "base/number.h"
#include "recording/lines.h"
#include "recording/task_switches.h"
#include "report/print_text.h"
#include "report/wording.h"

#define WIDTH 80
#define MAX_FRAMES 16
#define MAX_BRIEF_FRAMES 8
#define MAX_OTHERS 8
#define OTHERS_FRAMES 5
#define MAX_GAPS 4

#define BOLD "1"
#define ALARM "1;31"
#define FAINT "2"

struct page {
	const struct report *report;
	FILE *file;
	bool colour;
};

static void put_styled(const struct page *page, const char *style, const char *text)
{
	if (page->colour && style)
		fprintf(page->file, "\033[%sm", style);
	put_text(text, page->file);
	if (page->colour && style)
		fputs("\033[0m", page->file);
}

/* Takes @text. */
static void put_own(const struct page *page, const char *style, char *text)
{
	put_styled(page, style, text);
	free(text);
}

/* Takes @text, which starts in @column and goes on in an indented line. */
static void put_wrapped(const struct page *page, size_t column, char *text)
{
	char *word, *rest = text;

	while ((word = strsep(&rest, " "))) {
		if (column + 1 + strlen(word) > WIDTH)
			column = fprintf(page->file, "\n ") - 1;
		putc(' ', page->file);
		put_text(word, page->file);
		column += 1 + strlen(word);
	}
	free(text);
}

static void put_line(const struct page *page, const struct source_line *line)
{
	if (line->file)
		put_own(page, FAINT, xasprintf(" at %s:%d", basename(line->file), line->line));
}

static void put_line_of(const struct page *page, const struct place *place)
{
	struct source_line line = lines_find_one(page->report->recording, &place->function,
						 place->address);

	put_line(page, &line);
}

static void print_fault(const struct page *page, const char *title, const struct fault *fault)
{
	if (!fault->known)
		return;
	fprintf(page->file, "%s ", title);
	put_own(page, BOLD, function_place(&fault->place.function, fault->place.address));
	put_line_of(page, &fault->place);
	fprintf(page->file, "%s%s (%s)\n", *fault->instruction ? ": " : "", fault->instruction,
		word_check(fault->check));
}

static void print_crash(const struct page *page)
{
	const struct report *report = page->report;
	const char *const lines[] = { report->oops, report->panic };
	char *cause = word_cause(report);
	bool crashed = cause && report->recording->cause.reason != PTSNAP_REASON_SNAPSHOT;

	put_own(page, BOLD, xasprintf("%s.", cause ?: "No crash was recorded"));
	putc('\n', page->file);
	free(cause);
	for (size_t i = 0; i < ARRAY_SIZE(lines) && lines[i]; i++) {
		put_own(page, NULL, xasprintf("  %s", lines[i]));
		putc('\n', page->file);
	}
	print_fault(page, crashed ? "Fault:" : "It ends in", &report->fault);
	print_fault(page, "First fault, which a handler took:", &report->first_fault);

	array_for_each(finding, &report->findings) {
		put_styled(page, ALARM, finding_name(finding->kind));
		putc(':', page->file);
		put_wrapped(page, strlen(finding_name(finding->kind)) + 1, word_finding(finding));
		putc('\n', page->file);
	}
}

static void print_frame(const struct page *page, const struct backtrace_frame *frame, u64 number)
{
	struct source_line lines[MAX_INLINED];
	size_t count = lines_find(page->report->recording, &frame->place.function,
				  frame->place.address, lines);
	const struct function *function = &frame->place.function;

	for (size_t i = 0; i < count; i++) {
		fprintf(page->file, "  #%-2" PRIu64 " %016" PRIx64 " ", number, frame->address);
		if (lines[i].function)
			put_own(page, BOLD, demangle(lines[i].function));
		else if (function->name || function->binary)
			put_own(page, BOLD, function_label(function));
		else
			fputs(function->generated ? "(generated code)" : "??", page->file);
		put_line(page, &lines[i]);
		if (lines[i].function)
			fputs(" [inlined]", page->file);
		else if (number && word_link(frame->link))
			fprintf(page->file, " [left by %s]", word_link(frame->link));
		if (!lines[i].function && frame->repeats > 1)
			fprintf(page->file, " [%" PRIu64 " times]", frame->repeats);
		putc('\n', page->file);
	}
}

static void print_backtrace(const struct page *page, const struct stream_report *account,
			    size_t limit)
{
	const struct backtrace *backtrace = &account->backtrace;
	size_t count = backtrace->frames.count;
	u64 number = 0, hidden = 0;

	fprintf(page->file, "\nBacktrace of %s, from its calls and returns:\n",
		account->stream->name);
	for (size_t i = 0; i < count; i++) {
		const struct backtrace_frame *frame = &backtrace->frames.items[i];

		if (i < limit || count == limit + 1)
			print_frame(page, frame, number);
		else
			hidden += frame->repeats + frame->omitted;
		number += frame->repeats;
	}
	if (hidden)
		fprintf(page->file, "  and %" PRIu64 " more; see 'report --json'\n", hidden);
	if (!backtrace->complete)
		fprintf(page->file, "  older frames are unknown%s\n",
			account->skipped ? "; 'report --all' decodes further back" : "");
}

static void print_recent(const struct page *page, const struct recent_calls *recent)
{
	if (recent->lines.count)
		fputs(recent->before_gap ? "\nLast calls before the gap in which it ends:\n" :
					   "\nLast calls:\n",
		      page->file);
	array_for_each(line, &recent->lines) {
		fprintf(page->file, "%*s%s", 1 + 2 * (int)line->depth, "",
			line->count ? "" : " ...");
		for (size_t i = 0; i < line->count; i++) {
			putc(' ', page->file);
			put_own(page, NULL, function_label(&line->functions[i]));
			fputs(line->open ? "() {" : "();", page->file);
		}
		if (line->repeats > 1)
			fprintf(page->file, " [%" PRIu64 " times]", line->repeats);
		putc('\n', page->file);
	}
}

/* What a stream was doing, in one line that others may share. */
static char *describe_other(const struct report *report, const struct stream_report *account)
{
	const char *name = tasks_name(report->recording, account->tid);
	size_t count = account->backtrace.frames.count;
	struct text text;
	FILE *file = text_open(&text);

	fprintf(file, "(%s): ", name ?: "?");
	if (account->in_system_call)
		fputs("in a system call, ", file);
	for (size_t i = 0; i < min_u64(count, OTHERS_FRAMES); i++) {
		char *label = function_label(&account->backtrace.frames.items[i].place.function);

		fprintf(file, "%s%s", i ? " < " : "", label);
		free(label);
	}
	if (!count)
		fputs("not known", file);
	return text_close(&text);
}

static void print_others(const struct page *page)
{
	const struct stream_report *accounts = page->report->accounts.items;
	size_t count = page->report->accounts.count, printed = 0, left = count - 1;
	char **texts = xzalloc(count * sizeof(char *));
	bool *done = xzalloc(count);

	for (size_t i = 1; i < count; i++)
		texts[i] = describe_other(page->report, &accounts[i]);
	if (left)
		fprintf(page->file, "\nOther %s:\n",
			stream_is_cpu(accounts[1].stream) ? "CPUs" : "threads");
	for (size_t i = 1; i < count && printed < MAX_OTHERS; i++) {
		size_t alike = 0;

		if (done[i])
			continue;
		for (size_t j = i + 1; j < count; j++) {
			alike += !strcmp(texts[i], texts[j]);
			done[j] |= !strcmp(texts[i], texts[j]);
		}
		fprintf(page->file, "  %s ", accounts[i].stream->name);
		if (alike)
			fprintf(page->file, "and %zu more ", alike);
		put_text(texts[i], page->file);
		putc('\n', page->file);
		printed++;
		left -= 1 + alike;
	}
	if (left)
		fprintf(page->file, "  and %zu more; see --json, --tid or --cpu\n", left);
	for (size_t i = 1; i < count; i++)
		free(texts[i]);
	free(texts);
	free(done);
}

static void print_gaps(const struct page *page, const struct stream_report *account)
{
	size_t count = account->gaps.count, first = count - min_u64(count, MAX_GAPS);
	char number[UNITS_SIZE];

	if (first)
		fprintf(page->file, "  %zu earlier gaps, which --json lists\n", first);
	for (; first < count; first++) {
		const struct gap *gap = &account->gaps.items[first];

		fprintf(page->file, "  gap, %s instructions before the end: ",
			units_count(account->instructions - gap->instructions, number));
		put_text(gap->problem, page->file);
		putc('\n', page->file);
	}
}

static void print_reach(const struct page *page, const struct stream_report *account)
{
	u64 age = stream_report_age(page->report, account, account->first_tsc), others = 0;
	char text[UNITS_SIZE];

	fprintf(page->file, "\nThe trace of %s reaches back %s%s instructions",
		account->stream->name, account->skipped ? "about " : "",
		units_count(stream_report_instructions(account), text));
	if (age)
		fprintf(page->file, " and %s", units_time(age, text));
	if (account->skipped)
		fprintf(page->file, "; the last %s were decoded",
			units_count(account->instructions, text));
	fputs(account->gaps.count ? ".\n" : ", with no gap.\n", page->file);
	if (word_stop(account->stream))
		fprintf(page->file, "It was stopped by %s.\n", word_stopper(account->stream));
	print_gaps(page, account);
	array_for_each(other, &page->report->accounts)
		others += other == account ? 0 : other->gaps.count;
	if (others)
		fprintf(page->file, "  gaps in other streams, which --json lists: %" PRIu64 "\n",
			others);
}

static bool wants_colour(FILE *file)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return isatty(fileno(file)) && !(refusal && *refusal) && terminal &&
	       strcmp(terminal, "dumb") != 0;
}

void reporttext_print(const struct report *report, bool brief, FILE *file)
{
	const struct page page = { report, file, wants_colour(file) };
	const struct stream_report *first = report->accounts.items;

	print_crash(&page);
	if (!first) {
		if (!brief)
			fputs("The file holds no PT, and so no path; 'ptconvert show' lists its events.\n",
			      file);
		return;
	}
	print_backtrace(&page, first, brief ? MAX_BRIEF_FRAMES : MAX_FRAMES);
	print_recent(&page, &first->recent);
	if (brief)
		return;
	print_others(&page);
	print_reach(&page, first);
	array_for_each(remark, &report->recording->remarks) {
		fputs("Note:", file);
		put_wrapped(&page, strlen("Note:"), xstrdup(*remark));
		putc('\n', file);
	}
	fprintf(file, "Signature: %016" PRIx64 "\n", report->signature);
}
