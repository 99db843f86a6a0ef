// SPDX-License-Identifier: GPL-2.0
/* Decoding each stream's end, and asking what its stack shows. */
#include "calls/calls.h"
#include "pt/packets.h"
#include "recording/clock.h"
#include "report/backtrace.h"
#include "report/fault.h"
#include "report/findings.h"
#include "report/recent_calls.h"
#include "report/signature.h"

/*
 * A buffer of the default size is decoded whole.  Of a longer one, more than its
 * end would only add the outermost frames, and take time in an outage.
 */
#define WHOLE_SIZE (UINT64_C(1) << 20)
#define END_SIZE (UINT64_C(128) << 10)

/* The other streams share this many bytes, but each gets a few PSB periods. */
#define OTHERS_SIZE (UINT64_C(4) << 20)
#define MIN_SIZE (UINT64_C(16) << 10)

struct study {
	struct recording *recording;
	struct stream_report *account;
	struct image *image;
	struct walker *walker;
	struct flow *flow;
	struct recent recent;
	size_t sure; /* up to here, the trace has nothing older mixed in */
	int bits;
	const char *problem; /* of the gap that it is in */
	bool in_doubt; /* a gap is now where the trace really ends */
	bool ended;
};

static void take_step(void *context, const struct flow_step *step)
{
	struct study *study = context;
	struct stream_report *account = study->account;

	study->ended |= study->in_doubt && step->kind == FLOW_GAP;
	if (study->ended)
		return;
	account->last_tsc = step->tsc;
	if (step->kind == FLOW_BLOCK) {
		account->instructions += step->count;
		account->uninterrupted += step->count;
		study->bits = step->block->bits;
		study->problem = NULL;
	} else if (step->kind == FLOW_INTERRUPT || step->kind == FLOW_PAUSED) {
		account->uninterrupted = 0;
	} else if (step->kind == FLOW_GAP && step->is_loss && step->problem != study->problem) {
		*array_push(&account->gaps) = (struct gap){ step->tsc, account->instructions,
							    step->problem };
		study->problem = step->problem;
	}
	walker_take(study->walker, step);
}

static const struct thread_state *find_thread(const struct recording *recording,
					      const struct stream *stream)
{
	array_for_each(thread, &recording->threads)
		if (stream_is_cpu(stream) ? thread->cpu == stream->info.cpu :
					    thread->tid == stream->info.tid)
			return thread;
	return NULL;
}

static void explain_crash(struct report *report, const struct final_stack *final,
			  struct blame blame)
{
	size_t handled;

	/* A trace of user mode alone does not show where the kernel failed. */
	if (final->recording->cause.reason >= PTSNAP_REASON_PANIC && final->stream->described &&
	    !(final->stream->info.flags & PTSNAP_STREAM_KERNEL))
		return;
	report->thread = final->thread;
	report->fault = fault_describe(final, blame.fault);
	report->fault.is_traced = blame.crashed && blame.reaches;
	if (fault_find_handled(final, &handled))
		report->first_fault = fault_describe(final, handled);
	findings_collect(report, final, blame.shown);
}

static struct final_stack final_stack_of(const struct study *study)
{
	static const struct stack empty = { .tid = -1 };
	const struct stack *stack = walker_stack(study->walker) ?: &empty;
	const struct stream *stream = study->account->stream;

	return (struct final_stack){
		.recording = study->recording,
		.stream = stream,
		.stack = stack,
		.tip = walker_place(study->walker),
		.image = study->image,
		.bits = study->bits,
		.thread = find_thread(study->recording, stream),
	};
}

/* Returns whether its stack shows the kernel dying. */
static bool conclude(struct report *report, struct study *study, bool is_first)
{
	struct stream_report *account = study->account;
	struct final_stack final = final_stack_of(study);
	struct blame blame = fault_blame(&final);
	struct fault last;

	account->tid = stream_is_cpu(account->stream) ? final.stack->tid :
							account->stream->info.tid;
	image_set_time(study->image, TIME_FINAL - 1);
	last = fault_describe(&final, blame.shown);
	account->in_system_call = final.tip.resume && !final.tip.asynchronous;
	if (last.check == CHECK_DIFFERS)
		backtrace_of_place(&account->backtrace, last.place);
	else
		backtrace_make(&account->backtrace, &final, blame.shown);
	recent_list(&study->recent, account->tid, blame.shown, &account->recent);
	if (is_first)
		explain_crash(report, &final, blame);
	return blame.crashed;
}

/* Starts @account afresh, and decodes as far as no older trace can be mixed in. */
static void begin_study(struct study *study, struct recording *recording,
			struct stream_report *account)
{
	const struct stream *stream = account->stream;

	account->instructions = account->uninterrupted = account->last_tsc = 0;
	account->gaps.count = 0;
	*study = (struct study){ recording, account, image_create(recording, stream), .bits = 64 };
	study->walker = walker_create(recording, stream, recent_take, &study->recent);
	study->flow = flow_create(recording, stream, study->image, take_step, study);
	study->sure =
		max_u64(account->skipped,
			stream->trace.size - min_u64(stream->stale_tail_bytes, stream->trace.size));
	flow_run(study->flow, account->skipped, study->sure);
}

static void end_study(struct study *study)
{
	flow_destroy(study->flow);
	walker_destroy(study->walker);
	recent_release(&study->recent);
	image_destroy(study->image);
}

/* Does it show a crash or a bad branch for which there is no other evidence? */
static bool is_misled(const struct final_stack *final)
{
	struct report trial = {};
	bool found;

	if (recording_is_cause(final->recording, final->stream))
		return false;
	if (fault_blame(final).crashed)
		return final->thread && !fault_is_on_stack(final);
	findings_collect(&trial, final, final_stack_depth(final));
	found = trial.findings.count;
	report_release(&trial);
	return found;
}

/*
 * Older trace after the true end steers the decoder at random.  It would unwind a stack
 * that already shows the crash.  It can also send a return astray, or take a branch to
 * panic(); if it seems to have, this returns false.
 */
static bool decode_doubtful(struct study *study)
{
	const struct stream *stream = study->account->stream;
	struct final_stack final = final_stack_of(study);

	if (study->sure == stream->trace.size || fault_blame(&final).crashed)
		return true;
	study->in_doubt = study->account->skipped < study->sure;
	flow_run(study->flow, study->sure, stream->trace.size);
	final = final_stack_of(study);
	return !study->in_doubt || !is_misled(&final);
}

static bool study_stream(struct report *report, const struct stream *stream, u64 size,
			 bool is_first)
{
	struct stream_report *account = array_push(&report->accounts);
	struct study study;
	bool crashed;

	account->stream = stream;
	account->skipped = packets_find_end(stream->trace, size);
	account->first_tsc = packets_next_tsc(stream->trace, 0);
	if (account->first_tsc)
		account->first_tsc = clock_whole_tsc(&report->recording->clock, account->first_tsc);

	begin_study(&study, report->recording, account);
	if (!decode_doubtful(&study)) {
		end_study(&study);
		begin_study(&study, report->recording, account);
	}
	account->last_tsc = account->first_tsc ? max_u64(account->first_tsc, account->last_tsc) : 0;
	crashed = conclude(report, &study, is_first);
	end_study(&study);
	return crashed;
}

static u64 size_to_decode(const struct stream *stream, u64 allowed,
			  const struct report_options *options)
{
	if (options->whole || stream->trace.size <= min_u64(allowed, WHOLE_SIZE))
		return stream->trace.size;
	return min_u64(allowed, END_SIZE);
}

/* Returns another stream that the kernel died on, if this one shows no such thing. */
static const struct stream *study_all(struct report *report, const struct stream *first,
				      const struct report_options *options)
{
	const struct recording *recording = report->recording;
	u64 share = max_u64(OTHERS_SIZE / recording->streams.count, MIN_SIZE);
	bool found = study_stream(report, first, size_to_decode(first, WHOLE_SIZE, options),
				  true) ||
		     options->first || recording->cause.reason;

	array_for_each(stream, &recording->streams) {
		if (*stream == first || (found && options->only_first))
			continue;
		if (study_stream(report, *stream, size_to_decode(*stream, share, options), false) &&
		    !found)
			return *stream;
	}
	return found ? NULL : fault_find_hung(report);
}

void report_make(struct report *report, struct recording *recording,
		 const struct report_options *options)
{
	struct report_options again = *options;

	*report = (struct report){ recording };
	recording->binaries.wants_lines = true;
	if (recording->streams.count)
		again.first = study_all(report, options->first ?: recording->streams.items[0],
					options);
	if (recording->streams.count && again.first) {
		report_release(report);
		report->recording = recording;
		study_all(report, again.first, &again);
	}
	fault_read_log(report);
	report->signature = signature_of(report);
}

void report_release(struct report *report)
{
	array_for_each(account, &report->accounts) {
		free(account->backtrace.frames.items);
		free(account->recent.lines.items);
		free(account->gaps.items);
	}
	free(report->accounts.items);
	free(report->findings.items);
	memset(report, 0, sizeof(*report));
}
