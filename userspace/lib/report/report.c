// SPDX-License-Identifier: GPL-2.0
/*
 * Making a report.  The end of each stream is decoded into a final stack, from
 * which fault.c, findings.c and backtrace.c draw their conclusions.
 */
#include "calls/calls.h"
#include "pt/packets.h"
#include "recording/clock.h"
#include "recording/abort_message.h"
#include "report/abort_path.h"
#include "report/backtrace.h"
#include "report/earlier.h"
#include "report/findings.h"
#include "report/other_sources.h"
#include "report/own_code.h"
#include "report/recent_calls.h"
#include "report/subject.h"

/*
 * All of the first stream is decoded.  If another's saved stack unwinds to its root, the end of
 * its trace is enough.  Those ends share OTHERS_SIZE, but each gets at least a whole PSB period.
 */
#define OTHERS_SIZE (UINT64_C(2) << 20)
#define MAX_END_SIZE (UINT64_C(256) << 10)
#define MIN_END_SIZE (UINT64_C(4) << 10)

#define KEPT_GAP "the ring was overwritten, back to an earlier part that was kept"

/* The state of decoding one stream. */
struct analysis {
	struct recording *recording;
	struct stream_report *summary;
	const struct report *report;
	struct stream part; /* the stream, cut off where the part to decode ends */
	struct image *image;
	struct walker *walker;
	struct flow *flow;
	struct call_history history;
	const struct stack *task_stack; /* that of the summary's task, once it has run; or NULL */
	const struct thread_state *thread; /* the saved registers, or NULL */
	struct thread_state sleeper; /* room for those */
	size_t stale_start; /* the offset at which the stale tail starts, or the trace's size */
	int bits; /* the mode of the last block */
	const char *problem; /* the reason for the last gap, until an instruction runs */
	bool in_stale_tail; /* in the stale tail, a gap marks the true end of the trace */
	bool ended; /* that gap was reached, so ignore all later steps */
};

static void take_step(struct analysis *analysis, const struct flow_batch *batch,
		      const struct flow_step *step)
{
	struct stream_report *summary = analysis->summary;

	analysis->ended |= analysis->in_stale_tail && step->kind == FLOW_GAP;
	if (analysis->ended)
		return;
	summary->last_tsc = step->tsc;
	if (step->count) {
		summary->instructions += step->count;
		summary->uninterrupted += step->count;
		if (step->kind == FLOW_BLOCK)
			analysis->bits = step->block->bits;
		else if (step->length)
			analysis->bits = batch->blocks.items[step->first + step->length - 1]->bits;
		analysis->problem = NULL;
	} else if (step->kind == FLOW_INTERRUPT || step->kind == FLOW_PAUSED) {
		summary->uninterrupted = 0;
	} else if (step->kind == FLOW_GAP && step->is_loss && step->problem != analysis->problem) {
		*array_push(&summary->gaps) = (struct gap){ step->tsc, summary->instructions,
							    step->problem, true };
		analysis->problem = step->problem;
	}
	walker_take(analysis->walker, batch, step);
}

static void take_batch(void *analysis, const struct flow_batch *batch)
{
	array_for_each(step, &batch->steps)
		take_step(analysis, batch, step);
}

static void take_call(void *context, const struct call *call)
{
	struct analysis *analysis = context;
	const struct stack *stack;

	recent_calls_take(&analysis->history, call);
	if (!analysis->summary->task)
		return;
	stack = walker_stack(analysis->walker);
	if (stack && stack->tid == analysis->summary->task)
		analysis->task_stack = stack;
}

static struct final_stack final_stack_of(const struct analysis *analysis)
{
	static const struct stack empty = { .tid = -1 };
	const struct stream_report *summary = analysis->summary;

	return (struct final_stack){
		.recording = analysis->recording,
		.stream = summary->stream,
		.stack = (summary->task ? analysis->task_stack : walker_stack(analysis->walker)) ?:
				 &empty,
		.end_frame = summary->task ? (struct frame){} :
					     walker_interrupt_frame(analysis->walker),
		.image = analysis->image,
		.bits = analysis->thread && analysis->thread->is_32bit ? 32 : analysis->bits,
		.signal = analysis->report->cause.signal,
		.thread = analysis->thread,
	};
}

/* A task that is asleep has no fault but the call in which it waits. */
static struct fault fault_of_sleeper(struct recording *recording, const struct backtrace *backtrace)
{
	size_t own = own_frame_from(recording, backtrace, 0);
	const struct backtrace_frame *frame;

	if (own == backtrace->frames.count)
		return (struct fault){};
	frame = &backtrace->frames.items[own];
	return (struct fault){ true, .place = frame->place,
			       .check = frame->source == FROM_LOG   ? CHECK_LOG :
					frame->source == FROM_STACK ? CHECK_DIFFERS :
					backtrace->complete	    ? CHECK_STACK :
								      CHECK_NONE };
}

/* Fill in the report's fault and findings, from the stack of its first stream. */
static void explain_crash(struct report *report, const struct final_stack *final,
			  struct crash_site crash, const struct fault *untraced)
{
	const struct stream_report *summary = report->streams.items;

	if (summary->task) {
		report->fault = fault_of_sleeper(report->recording, &summary->backtrace);
		return;
	}
	/* A trace of user mode alone does not show where the kernel failed. */
	if (!untraced && report->cause.reason >= PTSNAP_REASON_PANIC && final->stream->described &&
	    !(final->stream->info.flags & PTSNAP_STREAM_KERNEL))
		return;
	report->thread = final->thread;
	report->fault = untraced ? *untraced : fault_describe(final, crash.fault_depth);
	report->fault.is_traced = crash.crashed && crash.is_traced;
	/* Where a CPU's trace lacks the crash, what looks like a fault in it was an interrupt. */
	findings_collect(report, final,
			 untraced && stream_is_cpu(final->stream) ? 0 : crash.top_depth);
	if (!report->is_bystander)
		overflow_find(report, final, &summary->backtrace);
}

static int task_at_end(const struct stream_report *summary, const struct final_stack *final,
		       bool is_untraced)
{
	if (summary->task || !stream_is_cpu(summary->stream))
		return summary->task ?: summary->stream->info.tid;
	return is_untraced && final->thread ? final->thread->tid : final->stack->tid;
}

/*
 * Complete the stream's summary from its final stack.  Returns whether that shows a
 * kernel crash.
 */
static bool summarise(struct report *report, struct analysis *analysis)
{
	struct stream_report *summary = analysis->summary;
	struct final_stack final = final_stack_of(analysis);
	bool is_stall = report->kept && report->kept->info.reason == PTSNAP_KEPT_STALL;
	struct crash_site crash = is_stall ? fault_locate_stall(&final) : fault_locate(&final);
	const struct backtrace_frame *aborter = NULL;
	struct fault fault;
	bool is_untraced;

	image_set_time(analysis->image, report->kept ? report->kept->info.time : TIME_FINAL - 1);
	summary->in_system_call = final.end_frame.resume && !final.end_frame.asynchronous &&
				  !stream_has_exited(summary->stream);
	backtrace_make(&summary->backtrace, &final, crash.top_depth, SIZE_MAX);
	is_untraced = other_sources_add(report, summary, &final, crash, &fault);
	summary->tid = task_at_end(summary, &final, is_untraced);
	if (summary == report->streams.items) {
		explain_crash(report, &final, crash, is_untraced ? &fault : NULL);
		if (final.signal && !report->is_bystander)
			aborter = abort_path_find(report, &final);
	}
	summary->recent.shows_callee = aborter && aborter->source == FROM_TRACE;
	/* A trace that reaches back only into the way to abort() has no calls of the program's. */
	if (!aborter || aborter->source == FROM_TRACE)
		recent_calls_list(&analysis->history, summary->tid, summary->backtrace.floor,
				  aborter ? aborter->depth : crash.top_depth, &summary->recent);
	return crash.crashed;
}

/* Returns the offset at which the part of @stream that @report is about begins. */
static size_t part_begin(const struct report *report, const struct stream *stream)
{
	return report->kept ? report->kept->begin : stream->latest_start;
}

/* Decode the part up to its stale tail, discarding any earlier counts in @summary. */
static void analysis_begin(struct analysis *analysis, const struct report *report,
			   struct stream_report *summary)
{
	const struct stream *stream = summary->stream;
	struct recording *recording = report->recording;
	size_t begin = part_begin(report, stream);
	struct stream *part = &analysis->part;

	summary->instructions = summary->uninterrupted = summary->last_tsc = 0;
	summary->gaps.count = 0;
	if (begin && !summary->skipped)
		*array_push(&summary->gaps) = (struct gap){ summary->first_tsc, 0, KEPT_GAP };
	*analysis = (struct analysis){
		recording, summary, report, *stream, image_create(recording, stream), .bits = 64
	};
	analysis->thread = report->kept ? report->thread :
					  subject_thread(recording,
							 &(struct subject){ stream, summary->task },
							 &analysis->sleeper);
	if (report->kept) {
		part->trace.size = report->kept->end;
		while (part->cuts.count &&
		       part->cuts.items[part->cuts.count - 1].offset >= part->trace.size)
			part->cuts.count--;
		part->stale_tail_bytes = 0;
	}
	analysis->walker = walker_create(recording, stream, take_call, analysis);
	analysis->flow = flow_create(recording, part, analysis->image, FLOW_CALLS, take_batch,
				     analysis);
	analysis->stale_start =
		max_u64(begin + summary->skipped,
			part->trace.size - min_u64(part->stale_tail_bytes, part->trace.size));
	flow_run(analysis->flow, begin + summary->skipped, analysis->stale_start);
}

static void analysis_end(struct analysis *analysis)
{
	flow_destroy(analysis->flow);
	walker_destroy(analysis->walker);
	recent_calls_release(&analysis->history);
	image_destroy(analysis->image);
}

/* Does @final show a crash or a finding that nothing but the trace vouches for? */
static bool shows_unconfirmed_crash(const struct final_stack *final)
{
	struct report trial = {};
	bool found;

	if (recording_is_cause(final->recording, final->stream))
		return false;
	if (fault_locate(final).crashed)
		return final->thread && !fault_is_on_stack(final);
	findings_collect(&trial, final, final_stack_depth(final));
	found = trial.findings.count;
	report_release(&trial);
	return found;
}

/*
 * Decode the stale tail: the last PSB period of a ring that nothing stopped.
 * Somewhere in it the newest trace ends, and the older packets after that steer the
 * decoder at random.
 *
 * They would unwind a stack that already shows the crash, so in that case the tail
 * is left out.  They can also fake a bad return, or a branch to panic().  If they
 * seem to have, this returns false, and the caller must decode the stream again
 * without its tail.
 */
static bool decode_stale_tail(struct analysis *analysis)
{
	const struct stream *stream = &analysis->part;
	struct final_stack final = final_stack_of(analysis);

	if (analysis->stale_start == stream->trace.size || fault_locate(&final).crashed)
		return true;
	analysis->in_stale_tail = stream->latest_start + analysis->summary->skipped <
				  analysis->stale_start;
	flow_run(analysis->flow, analysis->stale_start, stream->trace.size);
	final = final_stack_of(analysis);
	return !analysis->in_stale_tail || !shows_unconfirmed_crash(&final);
}

/*
 * Add a summary of @subject, of whose stream about the last @allowed bytes are decoded, or all if
 * that is 0.  Returns whether it shows a crash.
 */
static bool analyse_subject(struct report *report, const struct subject *subject, u64 allowed)
{
	struct stream_report *summary = array_push(&report->streams);
	const struct stream *stream = subject->stream;
	size_t begin = part_begin(report, stream);
	struct bytes part = bytes_slice(stream->trace, begin,
					report->kept ? report->kept->end - begin : SIZE_MAX);
	struct analysis analysis;
	bool crashed;

	summary->stream = stream;
	summary->size = part.size;
	summary->task = subject->task;
	if (allowed && part.size > allowed)
		summary->skipped = packets_find_end(part, allowed);
	summary->first_tsc = packets_next_tsc(part, 0);
	if (summary->first_tsc)
		summary->first_tsc = clock_whole_tsc(&report->recording->clock, summary->first_tsc);

	analysis_begin(&analysis, report, summary);
	if (!decode_stale_tail(&analysis)) {
		analysis_end(&analysis);
		analysis_begin(&analysis, report, summary);
	}
	summary->last_tsc = summary->first_tsc ? max_u64(summary->first_tsc, summary->last_tsc) : 0;
	crashed = summarise(report, &analysis);
	analysis_end(&analysis);
	return crashed;
}

static bool unwinds_to_root(struct recording *recording, const struct subject *subject)
{
	struct thread_state room;
	const struct thread_state *thread = subject_thread(recording, subject, &room);

	return thread && saved_stack_of(recording, subject->stream, thread)->complete;
}

/*
 * Analyse every subject.  If neither the user nor the recording says which one crashed, and one
 * after the first seems to have crashed or hung, returns that one's stream, and the report must be
 * made again.  Otherwise returns NULL.
 */
static const struct stream *analyse_subjects(struct report *report,
					     const struct report_options *options)
{
	const struct stream *other = NULL;
	struct subjects subjects = {};
	bool found = subjects_list(report, options, &subjects);

	array_for_each(subject, &subjects.all) {
		u64 end = min_u64(max_u64(OTHERS_SIZE / subjects.all.count, MIN_END_SIZE),
				  MAX_END_SIZE);
		bool is_first = subject == subjects.all.items, crashed;

		if (other || (!is_first && found && options->only_first))
			break;
		if (is_first || !found || options->whole ||
		    !unwinds_to_root(report->recording, subject))
			end = 0;
		crashed = analyse_subject(report, subject, end);
		if (crashed && !found && !is_first)
			other = subject->stream;
		found |= crashed;
	}
	free(subjects.all.items);
	return found || !report->streams.count ? other : fault_find_hung(report);
}

/* Find what needs the whole backtrace of the first stream, or needs all the streams. */
static void conclude(struct report *report)
{
	struct recording *recording = report->recording;

	if (report->aborted && report->thread)
		abort_message_find(recording, report->streams.items->stream, report->thread);
	if (report->streams.count && !report->kept) {
		exceptions_find(report);
		locks_find(report);
	}
	array_for_each(summary, &report->streams)
		backtrace_shorten(&summary->backtrace);
	report->signature = signature_of(report);
}

static const struct stream *begin(struct report *report, struct recording *recording,
				  const struct report_options *options)
{
	*report = (struct report){ recording, recording->cause };
	log_find_crash(report);
	return analyse_subjects(report, options);
}

/* The signature is the crash's, whichever stream the user chose to look at. */
static u64 signature_of_crash(struct recording *recording)
{
	struct report crash;
	u64 signature;

	begin(&crash, recording, &(struct report_options){ .only_first = true });
	earlier_add_fault(&crash);
	conclude(&crash);
	signature = crash.signature;
	report_release(&crash);
	return signature;
}

void report_make(struct report *report, struct recording *recording,
		 const struct report_options *options)
{
	struct report_options again = *options;
	const struct stream *crashed;

	recording->binaries.wants_lines = true;
	crashed = begin(report, recording, options);
	if (crashed) {
		again.has_choice = true;
		again.tid = crashed->info.tid;
		again.cpu = crashed->info.cpu;
		report_release(report);
		begin(report, recording, &again);
	}
	earlier_add_fault(report);
	conclude(report);
	if (options->only_first)
		return;
	earlier_add_crashes(report);
	if (report->is_bystander)
		report->signature = signature_of_crash(recording);
}

void report_make_kept(struct report *report, struct recording *recording,
		      const struct stream *stream, const struct kept *kept,
		      const struct thread_state *thread)
{
	static const u32 reasons[] = {
		[PTSNAP_KEPT_SIGNAL] = PTSNAP_REASON_SIGNAL,
		[PTSNAP_KEPT_OOPS] = PTSNAP_REASON_OOPS,
		[PTSNAP_KEPT_WARN] = PTSNAP_REASON_WARN,
	};
	const struct ptsnap_kept *info = &kept->info;

	*report = (struct report){
		recording,
		{ .reason = info->reason < ARRAY_SIZE(reasons) ? reasons[info->reason] : 0,
		  .signal = info->signal,
		  .cpu = info->cpu,
		  .tid = info->tid,
		  .time = info->time },
		kept,
		thread,
	};
	if (kept_is_crash(kept))
		log_find_crash(report);
	if (stream)
		analyse_subject(report, &(struct subject){ stream }, 0);
	/* The report of a fault is only a part of its handler's. */
	if (info->reason != PTSNAP_KEPT_SIGNAL)
		conclude(report);
}

/* NOLINTNEXTLINE(misc-no-recursion): an earlier report has none of its own */
void report_release(struct report *report)
{
	array_for_each(summary, &report->streams) {
		free(summary->backtrace.frames.items);
		free(summary->recent.lines.items);
		free(summary->gaps.items);
	}
	free(report->streams.items);
	root_cause_release(&report->root_cause);
	array_for_each(finding, &report->findings)
		finding_release(finding);
	free(report->findings.items);
	array_for_each(stream, &report->stand_ins)
		free(*stream);
	free(report->stand_ins.items);
	array_for_each(earlier, &report->earlier)
		report_release(earlier);
	free(report->earlier.items);
	memset(report, 0, sizeof(*report));
}

u64 stream_report_instructions(const struct stream_report *summary)
{
	u64 size = summary->size;

	if (!summary->skipped)
		return summary->instructions;
	return (u64)((__uint128_t)summary->instructions * size / (size - summary->skipped));
}

u64 stream_report_age(const struct report *report, const struct stream_report *summary, u64 tsc)
{
	const struct ptsnap_clock *clock = &report->recording->clock;

	if (!clock->mult || !tsc || tsc > summary->last_tsc)
		return 0;
	return clock_time(clock, summary->last_tsc) - clock_time(clock, tsc);
}
