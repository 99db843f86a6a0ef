// SPDX-License-Identifier: GPL-2.0
/* Printing a report as text that fits on about one screen. */
#include <unistd.h>

#include "base/number.h"
#include "recording/lines.h"
#include "recording/task_switches.h"
#include "report/overlap.h"
#include "report/own_code.h"
#include "report/print_backtrace.h"
#include "report/print_text.h"
#include "report/wording.h"

#define WIDTH 80
#define MAX_FRAMES 20
#define MAX_BRIEF_FRAMES 8
#define MAX_OTHERS 8
#define OTHERS_FRAMES 4
#define MAX_GAPS 4

#define NO_PT "The file holds no PT, and so no path; 'ptconvert show' lists its events.\n"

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

/* Print @text as a line, and free it.  NULL prints nothing. */
static void put_sentence(const struct printer *printer, char *text)
{
	if (!text)
		return;
	put_and_free(printer, NULL, text);
	putc('\n', printer->file);
}

/* Print the function of the runtime that the program is in, and then the program's own frames. */
static void put_own_frames(struct recording *recording, const struct backtrace *backtrace,
			   FILE *file)
{
	size_t count = backtrace->frames.count, at = own_frame_from(recording, backtrace, 0);
	const struct backtrace_frame *frames = backtrace->frames.items;
	bool has_own = at < count;
	char *text;

	if (at && has_own) {
		text = function_source_name(&frames[at - 1].place.function);
		fprintf(file, "%s < ", text);
		free(text);
	}
	at = has_own ? at : 0;
	for (size_t shown = 0; shown < OTHERS_FRAMES && at < count; shown++) {
		text = word_place(recording, &frames[at].place);
		fprintf(file, "%s%s", shown ? " < " : "", text);
		free(text);
		if (!strcmp(frames[at].place.function.name ?: "", "main"))
			break;
		at = has_own ? own_frame_from(recording, backtrace, at + 1) : at + 1;
	}
}

static void print_abort(const struct printer *printer)
{
	const struct report *report = printer->report;
	const struct abort_message *message = &report->recording->abort;
	struct source_line line;
	char *text, *rest;

	fputs("It aborted in ", printer->file);
	put_and_free(printer, BOLD,
		     own_function_at(report->recording, &report->abort_place, &line));
	put_line(printer, &line);
	fputs(message->text || message->exception ? ":\n" : ".\n", printer->file);
	rest = text = word_abort(message);
	while (rest)
		put_sentence(printer, xasprintf("  %s", strsep(&rest, "\n")));
	free(text);
}

static const char *title_of_fault(const struct report *report)
{
	if (report->is_bystander)
		return "This is not the one that crashed. It ends in";
	if (report->complaint)
		return "Hung in";
	if ((!report->cause.reason && !report->oops && !report->fault.is_traced) ||
	    report->cause.reason == PTSNAP_REASON_SNAPSHOT ||
	    (report->kept && !kept_is_crash(report->kept)) ||
	    (report->thread && report->thread->has_siginfo && report->thread->signal_code <= 0))
		return "It ends in";
	return "Fault:";
}

static void print_faults(const struct printer *printer)
{
	const struct report *report = printer->report;

	if (report->aborted) {
		print_abort(printer);
		return;
	}
	/* Where a handler ended is in the backtrace. */
	if (!report->first_fault.known)
		print_fault(printer, title_of_fault(report), &report->fault);
	print_fault(printer, "First fault, which a handler took:", &report->first_fault);
	if (report->first_fault.signal) {
		fputs("  It was ", printer->file);
		put_and_free(printer, NULL, word_kept_signal(report->first_fault.signal));
		fputs(".\n", printer->file);
	}
}

static void print_crash(const struct printer *printer)
{
	const struct report *report = printer->report;
	const char *const lines[] = { report->complaint && report->complaint != report->headline ?
					      report->complaint->text :
					      NULL,
				      report->oops, report->panic };
	char *cause = word_cause(report);
	struct text text;

	put_and_free(printer, BOLD, xasprintf("%s.", cause ?: "No crash was recorded"));
	putc('\n', printer->file);
	free(cause);
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		put_sentence(printer, lines[i] ? xasprintf("  %s", lines[i]) : NULL);
	print_faults(printer);

	array_for_each(finding, &report->findings) {
		put_styled(printer, ALARM, finding_name(finding->kind));
		putc(':', printer->file);
		put_wrapped(printer, strlen(finding_name(finding->kind)) + 1,
			    word_finding(report, finding));
		putc('\n', printer->file);
		if (!finding->thrown.frames.count)
			continue;
		put_own_frames(report->recording, &finding->thrown, text_open(&text));
		fputs("  First throw: ", printer->file);
		put_sentence(printer, text_close(&text));
	}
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
			put_and_free(printer, NULL, function_marked_label(&line->functions[i]));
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
	struct text text;
	FILE *file = text_open(&text);

	fprintf(file, "(%s): ", name ?: "?");
	if (stream_has_exited(summary->stream)) {
		bool has_own = own_frame_from(report->recording, &summary->backtrace, 0) <
			       summary->backtrace.frames.count;

		fputs(has_own ? "exited, from " : "exited", file);
		if (!has_own)
			return text_close(&text);
	}
	if (summary->in_system_call)
		fputs("in a system call, ", file);
	put_own_frames(report->recording, &summary->backtrace, file);
	if (!summary->backtrace.frames.count)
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

	if (!stream_report_instructions(summary) && !summary->gaps.count) {
		if (summary->task)
			fprintf(printer->file, "\nThe trace does not show task %d.\n",
				summary->task);
		else
			fprintf(printer->file, "\nThere is no trace of %s.\n",
				summary->stream->name);
		return;
	}
	fprintf(printer->file, "\nThe trace of %s reaches back %s instructions",
		summary->stream->name, units_count(summary->instructions, text));
	if (age)
		fprintf(printer->file, " and %s", units_time(age, text));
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

void report_print_text(const struct report *report, enum report_length length, FILE *file)
{
	static const size_t limits[] = {
		[REPORT_BRIEF] = MAX_BRIEF_FRAMES, [REPORT_USUAL] = MAX_FRAMES, [REPORT_WHOLE] = 0
	};
	const struct printer printer = { report, file, wants_colour(file) };
	const struct stream_report *first = report->streams.items;
	bool brief = length == REPORT_BRIEF, has_pt = recording_has_trace(report->recording);

	root_cause_print(&report->root_cause, &printer);
	print_crash(&printer);
	if (!first || (brief && !has_pt)) {
		print_ftrace_overlap(&printer, "");
		if (!brief)
			fprintf(file, NO_PT "Signature: %016" PRIx64 "\n", report->signature);
		return;
	}
	print_backtrace(&printer, first, limits[length]);
	print_recent(&printer, &first->recent);
	if (brief) {
		print_earlier(&printer, true);
		print_ftrace_overlap(&printer, "\n");
		return;
	}
	print_others(&printer);
	print_earlier(&printer, false);
	if (has_pt)
		print_reach(&printer, first);
	else
		fputs("\n" NO_PT, file);
	put_sentence(&printer, overlap_word_pt(report->recording));
	print_ftrace_overlap(&printer, "");
	array_for_each(remark, &report->recording->remarks) {
		fputs("Note:", file);
		put_wrapped(&printer, strlen("Note:"), xstrdup(*remark));
		putc('\n', file);
	}
	fprintf(file, "Signature: %016" PRIx64 "\n", report->signature);
}
