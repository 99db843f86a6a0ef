// SPDX-License-Identifier: GPL-2.0
#include "report/own_code.h"
#include "report/print_backtrace.h"
#include "report/wording.h"

/* A run of so many rows of the runtime is folded, but for the last, which the program called. */
#define MIN_FOLDED 4

/* A frame, or a function that is inlined in one. */
struct row {
	const struct backtrace_frame *frame;
	struct source_line line;
	u64 number;
	bool is_foldable;
};

struct rows {
	ARRAY(struct row) all;
	u64 frames; /* how many they stand for */
};

static void list_rows(struct recording *recording, const struct backtrace *backtrace,
		      struct rows *rows)
{
	/* If the fault is in the runtime, its frames there are part of the story. */
	bool is_at_fault = true;
	u64 number = 0, round_left = 0;

	array_for_each(frame, &backtrace->frames) {
		const struct function *function = &frame->place.function;
		struct source_line lines[MAX_INLINED];
		size_t count = lines_find(recording, function, frame->place.address, lines);

		if (frame == backtrace->frames.items || frame[-1].is_aftermath)
			is_at_fault = !frame->is_aftermath && (frame == backtrace->frames.items ||
							       frame->left_by == FRAME_SIGNAL);
		for (size_t i = 0; i < count; i++) {
			bool is_runtime = !is_kernel_address(function->start) &&
					  is_runtime_line(function, &lines[i]);

			is_at_fault &= is_runtime;
			*array_push(&rows->all) =
				(struct row){ frame, lines[i], number,
					      frame->is_aftermath || (is_runtime && !is_at_fault &&
								      frame->repeats == 1) };
		}
		/* The frames of a recursion are numbered as in its first round. */
		rows->frames += frame->repeats + frame->omitted;
		round_left = frame->cycle ?: round_left - !!round_left;
		number = round_left > 1 ? number + 1 : rows->frames;
	}
}

static void print_row(const struct printer *printer, const struct row *row, bool with_source)
{
	const struct backtrace_frame *frame = row->frame;
	const struct function *function = &frame->place.function;

	fprintf(printer->file, "  #%-2" PRIu64 " ", row->number);
	if (frame->address || place_has_address(&frame->place))
		fprintf(printer->file, "%016" PRIx64 " ", frame->address);
	else
		fprintf(printer->file, "%17s", "");
	if (row->line.function)
		put_and_free(printer, BOLD, demangle(row->line.function));
	else if (function->name || function->binary)
		put_and_free(printer, BOLD, function_label(function));
	else
		fputs(function->generated ? "(generated code)" : "??", printer->file);
	put_line(printer, &row->line);
	if (row->line.function)
		fputs(" [inlined]", printer->file);
	else if (row->number && word_left_by(frame->left_by))
		fprintf(printer->file, " [left by %s]", word_left_by(frame->left_by));
	if (!row->line.function && frame->repeats > 1)
		fprintf(printer->file, " [%" PRIu64 " times]", frame->repeats);
	if (with_source && frame->source != FROM_TRACE)
		put_and_free(printer, FAINT, xasprintf(" [%s]", word_source(frame->source)));
	putc('\n', printer->file);
	if (!row->line.function && frame->omitted)
		fprintf(printer->file, "  ... %" PRIu64 " frames are left out\n", frame->omitted);
}

/* Returns how many rows to fold from @row on, which may be 0. */
static size_t count_folded(const struct row *row, const struct row *end)
{
	size_t count = 0;

	while (row + count < end && row[count].is_foldable)
		count++;
	return count < MIN_FOLDED ? 0 : count - 1;
}

static void print_frames(const struct printer *printer, const struct backtrace *backtrace,
			 size_t limit)
{
	const struct row *row, *end;
	struct rows rows = {};
	bool has_trace = false;

	array_for_each(frame, &backtrace->frames)
		has_trace |= frame->source == FROM_TRACE;
	list_rows(printer->report->recording, backtrace, &rows);
	row = rows.all.items;
	end = row ? row + rows.all.count : NULL;
	for (size_t lines = 0; row != end; lines++) {
		size_t folded = limit ? count_folded(row, end) : 0;

		if (limit && lines >= limit && end - row > 1 && row->frame != row[-1].frame) {
			fprintf(printer->file, "  and %" PRIu64 " more; see 'report --all'\n",
				rows.frames - row->number);
			break;
		}
		if (!folded) {
			print_row(printer, row++, has_trace);
			continue;
		}
		put_and_free(printer, FAINT,
			     xasprintf("  ... %s, which 'report --all' shows",
				       !row->frame->is_aftermath ? "the runtime's frames" :
				       printer->report->aborted	 ? "the way to the abort" :
								   "the handler's frames"));
		putc('\n', printer->file);
		row += folded;
	}
	free(rows.all.items);
}

void print_backtrace(const struct printer *printer, const struct stream_report *summary,
		     size_t limit)
{
	static const char *const sources[] = {
		[FROM_TRACE] = "its calls and returns",
		[FROM_STACK] = "its saved stack",
		[FROM_LOG] = "the kernel's log",
	};
	const struct backtrace *backtrace = &summary->backtrace;
	const char *before = ", from ";
	u32 used = 0;

	array_for_each(frame, &backtrace->frames)
		used |= 1U << frame->source;
	if (summary->task)
		fprintf(printer->file, "\nBacktrace of task %d", summary->task);
	else
		fprintf(printer->file, "\nBacktrace of %s", summary->stream->name);
	for (size_t source = 0; source < ARRAY_SIZE(sources); source++) {
		if (used & 1U << source) {
			fprintf(printer->file, "%s%s", before, sources[source]);
			before = ", and ";
		}
	}
	fputs(":\n", printer->file);
	print_frames(printer, backtrace, limit);
	if (!backtrace->complete)
		fputs(used ? "  older frames are unknown\n" : "  no frame is known\n",
		      printer->file);
}
