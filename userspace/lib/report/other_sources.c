// SPDX-License-Identifier: GPL-2.0
/*
 * The three may be of different moments.  A CPU runs on after its trace is stopped, and even after
 * an oops.  And when no hook stops the trace, a crashed CPU goes on tracing while it waits for the
 * others, which overwrites the whole ring.
 */
#include "report/backtrace.h"
#include "report/log_stack.h"
#include "report/other_sources.h"
#include "report/saved_state.h"

#define DIRECT_CALL 0xe8
/* Every instruction of arm64 has this size, and so does every call of ppc64le. */
#define FIXED_CALL_SIZE 4

struct source {
	struct backtrace backtrace;
	struct crash_site crash; /* as backtrace_of_saved() gives it */
};

static bool is_kernel_crash(const struct report *report, const struct stream_report *summary)
{
	if (summary->task || !stream_is_cpu(summary->stream))
		return false;
	if (report->cause.reason)
		return report->cause.reason >= PTSNAP_REASON_PANIC &&
		       summary->stream->info.cpu == report->cause.cpu;
	/* With no cause on record, an oops that no panic follows is one that the kernel survived. */
	return summary == report->streams.items && !report->is_bystander && !report->complaint &&
	       report->oops && starts_with(report->panic ?: report->oops, "Kernel panic");
}

/* Returns the line of the log that @summary's backtrace follows, or NULL. */
static const struct log_line *find_headline(const struct report *report,
					    const struct stream_report *summary)
{
	if (is_kernel_crash(report, summary))
		return report->headline;
	return summary == report->streams.items && !report->is_bystander && summary->task ?
		       report->complaint :
		       NULL;
}

static void read_log(struct source *source, const struct final_stack *final,
		     const struct log_line *headline)
{
	struct saved_stack logged = {};

	log_stack_read(final->recording, headline, &logged);
	source->crash = backtrace_of_saved(&source->backtrace, final->image, &logged, FROM_LOG);
	free(logged.frames.items);
}

/* Is the saved stack of the same moment as the log, and does it say as much? */
static bool stack_beats_log(const struct source *stack, const struct source *log)
{
	return !log->backtrace.frames.count ||
	       (backtraces_start_alike(&stack->backtrace, &log->backtrace) &&
		(stack->backtrace.complete ||
		 stack->backtrace.frames.count >= log->backtrace.frames.count));
}

/* Is the trace's end the moment to show, though the other source is of another? */
static bool trace_prevails(const struct stream_report *summary, struct crash_site crash,
			   const struct source *other)
{
	if (crash.crashed)
		return crash.is_traced;
	if (other->crash.crashed || other->backtrace.frames.items->source == FROM_LOG)
		return false;
	if (summary->task || !stream_is_cpu(summary->stream) || !summary->backtrace.frames.count)
		return false;
	if (summary->stream->stop.hook)
		return summary->backtrace.complete || !other->backtrace.complete;
	/* A kernel with no ORC gives one frame, which says less than a trace that is a little older. */
	return other->backtrace.frames.count == 1 &&
	       is_kernel_address(other->backtrace.frames.items->address);
}

static void describe_fault(struct fault *fault, const struct final_stack *final,
			   const struct source *source)
{
	const struct backtrace_frame *frame =
		&source->backtrace.frames.items[source->crash.fault_depth];
	u8 opcode;

	*fault = (struct fault){ true, .place = frame->place,
				 .check = frame->source == FROM_LOG ? CHECK_LOG : CHECK_DIFFERS };
	if (frame->left_by == FRAME_CALL && recording_arch(final->recording) != &arch_x86) {
		fault->place.address = frame->address - FIXED_CALL_SIZE;
	} else if (frame->left_by == FRAME_CALL) {
		/* Only of a direct call is it known, from the return address, where it starts. */
		if (!image_read(final->image, frame->address - DIRECT_CALL_SIZE, &opcode, 1) ||
		    opcode != DIRECT_CALL)
			return;
		fault->place.address = frame->address - DIRECT_CALL_SIZE;
	}
	fault_disassemble(fault, final);
}

bool other_sources_add(const struct report *report, struct stream_report *summary,
		       const struct final_stack *final, struct crash_site crash,
		       struct fault *fault)
{
	const struct log_line *headline = find_headline(report, summary);
	struct backtrace *traced = &summary->backtrace;
	struct source stack = {}, log = {}, *other;
	bool is_replaced = false, agrees;

	if (final->thread)
		stack.crash = backtrace_of_saved(&stack.backtrace, final->image,
						 saved_stack_of(final->recording, final->stream,
								final->thread),
						 FROM_STACK);
	if (headline)
		read_log(&log, final, headline);
	other = stack_beats_log(&stack, &log) ? &stack : &log;
	if (stream_is_cpu(summary->stream) || summary->task)
		agrees = backtraces_start_alike(traced, &other->backtrace) &&
			 (crash.is_traced || !crash.crashed);
	else
		agrees = traced->frames.count &&
			 fault_describe(final, crash.top_depth).check != CHECK_DIFFERS;

	if (other->backtrace.frames.count && agrees) {
		backtrace_join(traced, &other->backtrace, !final->stack->bad_returns.count);
	} else if (other->backtrace.frames.count && !trace_prevails(summary, crash, other)) {
		describe_fault(fault, final, other);
		free(traced->frames.items);
		*traced = other->backtrace;
		other->backtrace.frames.items = NULL;
		is_replaced = true;
	}
	free(stack.backtrace.frames.items);
	free(log.backtrace.frames.items);
	return is_replaced;
}
