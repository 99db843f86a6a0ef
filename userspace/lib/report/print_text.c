// SPDX-License-Identifier: GPL-2.0
/* Printing a report as text that fits on about one screen. */
#include <unistd.h>

#include "base/message.h"
#include "base/number.h"
#include "recording/lines.h"
#include "recording/task_switches.h"
#include "report/overlap.h"
#include "report/print_text.h"
#include "report/wording.h"

#define WIDTH 80
#define MAX_FRAMES 16
#define MAX_BRIEF_FRAMES 8
#define MAX_OTHERS 8
#define OTHERS_FRAMES 5
#define MAX_GAPS 4

/* Styles, as the parameters of a terminal's SGR sequence. */
#define BOLD "1"
#define ALARM "1;31"
#define FAINT "2"

struct printer {
	const struct report *report;
	FILE *file;
	bool colour;
};

static void put_styled(const struct printer *printer, const char *style, const char *text)
{
	if (printer->colour && style)
		fprintf(printer->file, "\033[%sm", style);
	put_text(text, printer->file);
	if (printer->colour && style)
		fputs("\033[0m", printer->file);
}

/* Print @text, and free it. */
static void put_and_free(const struct printer *printer, const char *style, char *text)
{
	put_styled(printer, style, text);
	free(text);
}

/* Print @text from @column on, wrapped into indented lines, and free it. */
static void put_wrapped(const struct printer *printer, size_t column, char *text)
{
	char *word, *rest = text;

	while ((word = strsep(&rest, " "))) {
		if (column + 1 + strlen(word) > WIDTH)
			column = fprintf(printer->file, "\n ") - 1;
		putc(' ', printer->file);
		put_text(word, printer->file);
		column += 1 + strlen(word);
	}
	free(text);
}

static void put_line(const struct printer *printer, const struct source_line *line)
{
	if (line->file)
		put_and_free(printer, FAINT,
			     xasprintf(" at %s:%d", basename(line->file), line->line));
}

static void put_line_of(const struct printer *printer, const struct place *place)
{
	struct source_line line = lines_find_one(printer->report->recording, &place->function,
						 place->address);

	put_line(printer, &line);
}

static void print_fault(const struct printer *printer, const char *title, const struct fault *fault)
{
	if (!fault->known)
		return;
	fprintf(printer->file, "%s ", title);
	put_and_free(printer, BOLD, function_place(&fault->place.function, fault->place.address));
	put_line_of(printer, &fault->place);
	fprintf(printer->file, "%s%s (%s)\n", *fault->instruction ? ": " : "", fault->instruction,
		word_check(fault->check));
}

static void print_crash(const struct printer *printer)
{
	const struct report *report = printer->report;
	const char *const lines[] = { report->oops, report->panic };
	char *cause = word_cause(report);
	bool crashed = cause && report->cause.reason != PTSNAP_REASON_SNAPSHOT &&
		       (!report->kept || kept_is_crash(report->kept));

	put_and_free(printer, BOLD, xasprintf("%s.", cause ?: "No crash was recorded"));
	putc('\n', printer->file);
	free(cause);
	for (size_t i = 0; i < ARRAY_SIZE(lines) && lines[i]; i++) {
		put_and_free(printer, NULL, xasprintf("  %s", lines[i]));
		putc('\n', printer->file);
	}
	print_fault(printer, crashed ? "Fault:" : "It ends in", &report->fault);
	print_fault(printer, "First fault, which a handler took:", &report->first_fault);
	if (report->first_fault.signal) {
		fputs("  It was ", printer->file);
		put_and_free(printer, NULL, word_kept_signal(report->first_fault.signal));
		fputs(".\n", printer->file);
	}

	array_for_each(finding, &report->findings) {
		put_styled(printer, ALARM, finding_name(finding->kind));
		putc(':', printer->file);
		put_wrapped(printer, strlen(finding_name(finding->kind)) + 1,
			    word_finding(finding));
		putc('\n', printer->file);
	}
}

static void print_frame(const struct printer *printer, const struct backtrace_frame *frame,
			u64 number)
{
	struct source_line lines[MAX_INLINED];
	size_t count = lines_find(printer->report->recording, &frame->place.function,
				  frame->place.address, lines);
	const struct function *function = &frame->place.function;

	for (size_t i = 0; i < count; i++) {
		fprintf(printer->file, "  #%-2" PRIu64 " %016" PRIx64 " ", number, frame->address);
		if (lines[i].function)
			put_and_free(printer, BOLD, demangle(lines[i].function));
		else if (function->name || function->binary)
			put_and_free(printer, BOLD, function_label(function));
		else
			fputs(function->generated ? "(generated code)" : "??", printer->file);
		put_line(printer, &lines[i]);
		if (lines[i].function)
			fputs(" [inlined]", printer->file);
		else if (number && word_left_by(frame->left_by))
			fprintf(printer->file, " [left by %s]", word_left_by(frame->left_by));
		if (!lines[i].function && frame->repeats > 1)
			fprintf(printer->file, " [%" PRIu64 " times]", frame->repeats);
		putc('\n', printer->file);
	}
}

static void print_backtrace(const struct printer *printer, const struct stream_report *summary,
			    size_t limit)
{
	const struct backtrace *backtrace = &summary->backtrace;
	size_t count = backtrace->frames.count;
	u64 number = 0, hidden = 0;

	fprintf(printer->file, "\nBacktrace of %s, from its calls and returns:\n",
		summary->stream->name);
	for (size_t i = 0; i < count; i++) {
		const struct backtrace_frame *frame = &backtrace->frames.items[i];

		if (i < limit || count == limit + 1)
			print_frame(printer, frame, number);
		else
			hidden += frame->repeats + frame->omitted;
		number += frame->repeats;
	}
	if (hidden)
		fprintf(printer->file, "  and %" PRIu64 " more; see 'report --json'\n", hidden);
	if (!backtrace->complete)
		fprintf(printer->file, "  older frames are unknown%s\n",
			summary->skipped ? "; 'report --all' decodes further back" : "");
}

static void print_recent(const struct printer *printer, const struct recent_calls *recent)
{
	if (recent->lines.count)
		fprintf(printer->file, "\nLast calls%s:\n",
			recent->before_gap   ? " before the gap in which it ends" :
			recent->before_fault ? " before the first fault" :
					       "");
	array_for_each(line, &recent->lines) {
		fprintf(printer->file, "%*s%s", 1 + 2 * (int)line->depth, "",
			line->count ? "" : " ...");
		for (size_t i = 0; i < line->count; i++) {
			putc(' ', printer->file);
			put_and_free(printer, NULL, function_label(&line->functions[i]));
			fputs(line->open ? "() {" : "();", printer->file);
		}
		if (line->repeats > 1)
			fprintf(printer->file, " [%" PRIu64 " times]", line->repeats);
		putc('\n', printer->file);
	}
}

/* Returns one line on what a stream was doing, for the caller to free. */
static char *describe_other(const struct report *report, const struct stream_report *summary)
{
	const char *name = task_find_name(report->recording, summary->tid);
	size_t count = summary->backtrace.frames.count;
	struct text text;
	FILE *file = text_open(&text);

	fprintf(file, "(%s): ", name ?: "?");
	if (stream_has_exited(summary->stream))
		fputs("exited, from ", file);
	if (summary->in_system_call)
		fputs("in a system call, ", file);
	for (size_t i = 0; i < min_u64(count, OTHERS_FRAMES); i++) {
		char *label = function_label(&summary->backtrace.frames.items[i].place.function);

		fprintf(file, "%s%s", i ? " < " : "", label);
		free(label);
	}
	if (!count)
		fputs("not known", file);
	return text_close(&text);
}

/* List the streams after the first.  Those with the same description share a line. */
static void print_others(const struct printer *printer)
{
	const struct stream_report *summaries = printer->report->streams.items;
	size_t count = printer->report->streams.count, printed = 0, left = count - 1;
	char **texts = xzalloc(count * sizeof(char *));
	bool *done = xzalloc(count);

	for (size_t i = 1; i < count; i++)
		texts[i] = describe_other(printer->report, &summaries[i]);
	if (left)
		fprintf(printer->file, "\nOther %s:\n",
			stream_is_cpu(summaries[1].stream) ? "CPUs" : "threads");
	for (size_t i = 1; i < count && printed < MAX_OTHERS; i++) {
		size_t alike = 0;

		if (done[i])
			continue;
		for (size_t j = i + 1; j < count; j++) {
			alike += !strcmp(texts[i], texts[j]);
			done[j] |= !strcmp(texts[i], texts[j]);
		}
		fprintf(printer->file, "  %s ", summaries[i].stream->name);
		if (alike)
			fprintf(printer->file, "and %zu more ", alike);
		put_text(texts[i], printer->file);
		putc('\n', printer->file);
		printed++;
		left -= 1 + alike;
	}
	if (left)
		fprintf(printer->file, "  and %zu more; see --json, --tid or --cpu\n", left);
	for (size_t i = 1; i < count; i++)
		free(texts[i]);
	free(texts);
	free(done);
}

static void print_gaps(const struct printer *printer, const struct stream_report *summary)
{
	size_t count = summary->gaps.count, first = count - min_u64(count, MAX_GAPS);
	char number[UNITS_SIZE];

	if (first)
		fprintf(printer->file, "  %zu earlier gaps, which --json lists\n", first);
	for (; first < count; first++) {
		const struct gap *gap = &summary->gaps.items[first];

		fprintf(printer->file, "  gap, %s instructions before the end: ",
			units_count(summary->instructions - gap->instructions, number));
		put_text(binaries_brief_problem(&printer->report->recording->binaries,
						gap->problem),
			 printer->file);
		putc('\n', printer->file);
	}
}

static void print_reach(const struct printer *printer, const struct stream_report *summary)
{
	u64 age = stream_report_age(printer->report, summary, summary->first_tsc), others = 0;
	char text[UNITS_SIZE];

	fprintf(printer->file, "\nThe trace of %s reaches back %s%s instructions",
		summary->stream->name, summary->skipped ? "about " : "",
		units_count(stream_report_instructions(summary), text));
	if (age)
		fprintf(printer->file, " and %s", units_time(age, text));
	if (summary->skipped)
		fprintf(printer->file, "; the last %s were decoded",
			units_count(summary->instructions, text));
	fputs(summary->gaps.count ? ".\n" : ", with no gap.\n", printer->file);
	if (word_stop_key(summary->stream))
		fprintf(printer->file, "It was stopped by %s.\n",
			word_stop_phrase(summary->stream));
	print_gaps(printer, summary);
	array_for_each(other, &printer->report->streams)
		array_for_each(gap, &other->gaps)
			others += other != summary && gap->is_loss;
	if (others)
		fprintf(printer->file, "  gaps in other streams, which --json lists: %" PRIu64 "\n",
			others);
}

/* Print @text as a line, and free it.  NULL prints nothing. */
static void put_sentence(const struct printer *printer, char *text)
{
	if (!text)
		return;
	put_and_free(printer, NULL, text);
	putc('\n', printer->file);
}

/* Of ftrace's buffers only the first that lost events is named; "info" has them all. */
static void print_ftrace_overlap(const struct printer *printer, const char *before)
{
	array_for_each(buffer, &printer->report->recording->ftrace.buffers) {
		if (overlap_of_buffer(buffer)) {
			fputs(before, printer->file);
			put_sentence(printer, overlap_word_buffer(buffer));
			return;
		}
	}
}

/* Print the oopses and stalls that came before the crash.  With @brief, only their headings. */
static void print_earlier(const struct printer *main, bool brief)
{
	array_for_each(earlier, &main->report->earlier) {
		const struct printer printer = { earlier, main->file, main->colour };

		fputs("\nEarlier: ", printer.file);
		print_crash(&printer);
		if (brief || !earlier->streams.count)
			continue;
		print_backtrace(&printer, earlier->streams.items, MAX_BRIEF_FRAMES);
		print_recent(&printer, &earlier->streams.items->recent);
	}
}

static bool wants_colour(FILE *file)
{
	const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return isatty(fileno(file)) && !(no_color && *no_color) && terminal &&
	       strcmp(terminal, "dumb") != 0;
}

void report_print_text(const struct report *report, bool brief, FILE *file)
{
	const struct printer printer = { report, file, wants_colour(file) };
	const struct stream_report *first = report->streams.items;

	print_crash(&printer);
	if (!first) {
		print_ftrace_overlap(&printer, "");
		if (!brief)
			fputs("The file holds no PT, and so no path; 'ptconvert show' lists its events.\n",
			      file);
		return;
	}
	print_backtrace(&printer, first, brief ? MAX_BRIEF_FRAMES : MAX_FRAMES);
	print_recent(&printer, &first->recent);
	if (brief) {
		print_earlier(&printer, true);
		print_ftrace_overlap(&printer, "\n");
		return;
	}
	print_others(&printer);
	print_earlier(&printer, false);
	print_reach(&printer, first);
	put_sentence(&printer, overlap_word_pt(report->recording));
	print_ftrace_overlap(&printer, "");
	array_for_each(remark, &report->recording->remarks) {
		fputs("Note:", file);
		put_wrapped(&printer, strlen("Note:"), xstrdup(*remark));
		putc('\n', file);
	}
	fprintf(file, "Signature: %016" PRIx64 "\n", report->signature);
}
