// SPDX-License-Identifier: GPL-2.0
/*
 * Making a report.  The end of each stream is decoded into a final stack, from
 * which fault.c, findings.c and backtrace.c draw their conclusions.
 */
#include "calls/calls.h"
#include "pt/packets.h"
#include "recording/clock.h"
#include "report/earlier.h"
#include "report/fault.h"
#include "report/recent_calls.h"

/*
 * A trace of up to WHOLE_SIZE, which covers the default buffer, is decoded whole.
 * Of a longer one only the last END_SIZE is.  The rest would add only outer frames,
 * and keep somebody waiting during an outage.  A kept trace that joins a default buffer
 * does not make it count as longer.
 */
#define WHOLE_SIZE (UINT64_C(1) << 20)
#define END_SIZE (UINT64_C(128) << 10)

/* The streams after the first share OTHERS_SIZE, but each gets at least a few PSB periods. */
#define OTHERS_SIZE (UINT64_C(4) << 20)
#define MIN_SIZE (UINT64_C(16) << 10)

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

/* Fill in the report's fault and findings, from the stack of its first stream. */
static void explain_crash(struct report *report, const struct final_stack *final,
			  struct crash_site crash)
{
	size_t handled;

	/* A trace of user mode alone does not show where the kernel failed. */
	if (report->cause.reason >= PTSNAP_REASON_PANIC && final->stream->described &&
	    !(final->stream->info.flags & PTSNAP_STREAM_KERNEL))
		return;
	report->thread = final->thread;
	report->fault = fault_describe(final, crash.fault_depth);
	report->fault.is_traced = crash.crashed && crash.is_traced;
	if (!report->kept && fault_find_handled(final, &handled))
		report->first_fault = fault_describe(final, handled);
	findings_collect(report, final, crash.top_depth);
}

static struct final_stack final_stack_of(const struct analysis *analysis)
{
	static const struct stack empty = { .tid = -1 };
	const struct stack *stack = walker_stack(analysis->walker) ?: &empty;
	const struct stream *stream = analysis->summary->stream;
	const struct report *report = analysis->report;

	return (struct final_stack){
		.recording = analysis->recording,
		.stream = stream,
		.stack = stack,
		.end_frame = walker_interrupt_frame(analysis->walker),
		.image = analysis->image,
		.bits = analysis->bits,
		.signal = report->cause.signal,
		.thread = report->kept ? report->thread :
					 recording_thread(analysis->recording, stream),
	};
}

/*
 * Complete the stream's summary from its final stack.  Returns whether that shows a
 * kernel crash.
 */
static bool summarise(struct report *report, struct analysis *analysis, bool is_first)
{
	struct stream_report *summary = analysis->summary;
	struct final_stack final = final_stack_of(analysis);
	bool is_stall = report->kept && report->kept->info.reason == PTSNAP_KEPT_STALL;
	struct crash_site crash = is_stall ? fault_locate_stall(&final) : fault_locate(&final);
	struct fault last;

	summary->tid = stream_is_cpu(summary->stream) ? final.stack->tid :
							summary->stream->info.tid;
	image_set_time(analysis->image, report->kept ? report->kept->info.time : TIME_FINAL - 1);
	last = fault_describe(&final, crash.top_depth);
	summary->in_system_call = final.end_frame.resume && !final.end_frame.asynchronous &&
				  !stream_has_exited(summary->stream);
	if (last.check == CHECK_DIFFERS)
		backtrace_of_place(&summary->backtrace, last.place);
	else
		backtrace_make(&summary->backtrace, &final, crash.top_depth);
	recent_calls_list(&analysis->history, summary->tid, crash.top_depth, &summary->recent);
	if (is_first)
		explain_crash(report, &final, crash);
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
	if (report->kept) {
		part->trace.size = report->kept->end;
		part->cuts.count = 0;
		part->stale_tail_bytes = 0;
	}
	analysis->walker = walker_create(recording, stream, recent_calls_take, &analysis->history);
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
 * Add a summary of @stream, of which about the last @allowed bytes are decoded, or all if
 * that is 0.  Returns whether it shows a crash.
 */
static bool analyse_stream(struct report *report, const struct stream *stream, u64 allowed,
			   bool is_first)
{
	struct stream_report *summary = array_push(&report->streams);
	size_t begin = part_begin(report, stream);
	struct bytes part = bytes_slice(stream->trace, begin,
					report->kept ? report->kept->end - begin : SIZE_MAX);
	struct analysis analysis;
	bool crashed;

	summary->stream = stream;
	summary->size = part.size;
	if (allowed && part.size > min_u64(allowed, WHOLE_SIZE))
		summary->skipped = packets_find_end(part, min_u64(allowed, stream->kept.count ?
										   WHOLE_SIZE :
										   END_SIZE));
	summary->first_tsc = packets_next_tsc(part, 0);
	if (summary->first_tsc)
		summary->first_tsc = clock_whole_tsc(&report->recording->clock, summary->first_tsc);

	analysis_begin(&analysis, report, summary);
	if (!decode_stale_tail(&analysis)) {
		analysis_end(&analysis);
		analysis_begin(&analysis, report, summary);
	}
	summary->last_tsc = summary->first_tsc ? max_u64(summary->first_tsc, summary->last_tsc) : 0;
	crashed = summarise(report, &analysis, is_first);
	analysis_end(&analysis);
	return crashed;
}

/*
 * Analyse every stream, with @first as the one that crashed.  If neither the user
 * nor the recording says which one did, and another seems to have crashed or hung,
 * returns that one, and the report must be made again.  Otherwise returns NULL.
 */
static const struct stream *analyse_streams(struct report *report, const struct stream *first,
					    const struct report_options *options)
{
	const struct recording *recording = report->recording;
	u64 share = max_u64(OTHERS_SIZE / recording->streams.count, MIN_SIZE);
	bool found = analyse_stream(report, first, options->whole ? 0 : WHOLE_SIZE, true) ||
		     options->first || recording->cause.reason;

	array_for_each(stream, &recording->streams) {
		if (*stream == first || (found && options->only_first))
			continue;
		if (analyse_stream(report, *stream, options->whole ? 0 : share, false) && !found)
			return *stream;
	}
	return found ? NULL : fault_find_hung(report);
}

void report_make(struct report *report, struct recording *recording,
		 const struct report_options *options)
{
	struct report_options again = *options;

	*report = (struct report){ recording, recording->cause };
	recording->binaries.wants_lines = true;
	if (recording->streams.count)
		again.first = analyse_streams(report, options->first ?: recording->streams.items[0],
					      options);
	if (recording->streams.count && again.first) {
		report_release(report);
		*report = (struct report){ recording, recording->cause };
		analyse_streams(report, again.first, &again);
	}
	log_fault_read(report);
	earlier_add_fault(report, options->whole);
	if (!options->only_first)
		earlier_add_crashes(report, options->whole);
	report->signature = signature_of(report);
}

void report_make_kept(struct report *report, struct recording *recording,
		      const struct stream *stream, const struct kept *kept,
		      const struct thread_state *thread, bool whole)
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
	if (stream)
		analyse_stream(report, stream, whole ? 0 : WHOLE_SIZE, true);
	if (kept_is_crash(kept))
		log_fault_read(report);
	report->signature = signature_of(report);
}

void report_release(struct report *report)
{
	array_for_each(summary, &report->streams) {
		free(summary->backtrace.frames.items);
		free(summary->recent.lines.items);
		free(summary->gaps.items);
	}
	free(report->streams.items);
	free(report->findings.items);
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
