// SPDX-License-Identifier: GPL-2.0
/* Running inquiries on ever longer histories, and putting the result in the report. */
#include "cause/cause.h"
#include "cause/inquiry.h"
#include "recording/saved_stack.h"
#include "report/saved_state.h"

/* The lengths of history that are tried in turn.  The last is only for a whole report. */
static const u32 lengths[] = { 4 << 10, 32 << 10, 160 << 10, MAX_HISTORY };

/* From a call of panic() to the end of the trace are some 300 steps, and perhaps a timer's tick. */
#define MAX_TO_PROBE (32 << 10)

void inquiry_add(struct inquiry *inquiry, u32 position, struct value value, const char *format, ...)
{
	va_list arguments;

	inquiry->confidence = inquiry_confidence(inquiry);
	va_start(arguments, format);
	if (value_is_known(value))
		value.confidence = confidence_weaker(value.confidence, inquiry->confidence);
	*array_push(&inquiry->clues) = (struct clue){ position, xvasprintf(format, arguments),
						      value, inquiry->confidence };
	va_end(arguments);
}

void inquiry_conclude(struct inquiry *inquiry, const char *kind)
{
	u32 position = inquiry->clues.items[inquiry->clues.count - 1].position;

	if (place_own_caller(inquiry, position) != NO_POSITION) {
		inquiry->kind = kind;
		return;
	}
	inquiry->needs_more = true;
	inquiry_give_up(inquiry,
			"the bad value was made in %s, whose caller the trace does not show",
			inquiry_site(inquiry, position)->function.name ?: "the runtime");
}

void inquiry_give_up(struct inquiry *inquiry, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	free(inquiry->ending);
	inquiry->ending = xvasprintf(format, arguments);
	va_end(arguments);
}

void inquiry_retreat(struct inquiry *inquiry, size_t count)
{
	while (inquiry->clues.count > count)
		free(inquiry->clues.items[--inquiry->clues.count].action);
	free(inquiry->ending);
	inquiry->ending = NULL;
	inquiry->kind = NULL;
	inquiry->is_result = false;
}

static bool is_same_line(const struct hop *one, const struct hop *other)
{
	return one->line.line == other->line.line && one->tid == other->tid &&
	       !strcmp(one->function, other->function);
}

static u32 first_caller_with_source(struct inquiry *inquiry, u32 own)
{
	const struct binary *library = inquiry_site(inquiry, own)->function.binary;

	while (own != NO_POSITION && inquiry_site(inquiry, own)->function.binary == library)
		own = place_own_caller(inquiry, place_entry_call(inquiry, own));
	return own != NO_POSITION && place_line(inquiry, own).file ? own : NO_POSITION;
}

/*
 * A library with no source lines is not the user's own, if its caller has them.  But that call
 * is to blame only if it returned before the crash.  If the library itself then crashed, it
 * is to blame only for a result or a free.
 */
static u32 caller_with_source(struct inquiry *inquiry, u32 own, bool is_crash)
{
	u32 last = place_own_caller(inquiry, inquiry->history->threads.items[0].last), caller;

	if (inquiry->history->is_kernel || place_line(inquiry, own).file)
		return own;
	caller = first_caller_with_source(inquiry, own);
	if (caller == NO_POSITION || is_crash)
		return caller == NO_POSITION ? own : caller;
	if (last != NO_POSITION &&
	    inquiry_site(inquiry, last)->function.binary ==
		    inquiry_site(inquiry, own)->function.binary &&
	    (!inquiry->is_result || first_caller_with_source(inquiry, last) == caller))
		return own;
	return caller;
}

/* Is @position in the allocator, which the step @own called by one of its usual names? */
static bool is_plain_free(struct inquiry *inquiry, u32 own, u32 position)
{
	return heap_call_at(inquiry, position) && place_own_caller(inquiry, position) == own;
}

/* Where a function undoes its own earlier work, as by counting down twice, its caller matters. */
static void add_caller(struct inquiry *inquiry, u32 own, struct hop *hop)
{
	u32 call = place_own_caller(inquiry, place_entry_call(inquiry, own));
	struct hop caller = {};
	char *action;

	if (call == NO_POSITION)
		return;
	place_describe(inquiry, call, &caller);
	action = caller.line.file ?
			 xasprintf("%s, when %s called it at %s:%d", hop->action, caller.function,
				   basename(caller.line.file), caller.line.line) :
			 xasprintf("%s, when %s called it", hop->action, caller.place);
	free(hop->action);
	hop->action = action;
	free(caller.function);
	free(caller.place);
}

/* Add a clue as a hop.  The runtime's own steps between the cause and the crash are left out. */
static void add_hop(struct inquiry *inquiry, const struct clue *clue, struct root_cause *cause)
{
	bool is_end = clue == inquiry->clues.items ||
		      (inquiry->kind && clue == &inquiry->clues.items[inquiry->clues.count - 1]);
	struct hop *last = cause->hops.count ? &cause->hops.items[cause->hops.count - 1] : NULL;
	u32 own = place_own_caller(inquiry, clue->position);
	struct hop hop = { .confidence = confidence_name(clue->confidence),
			   .has_value = value_is_shown(clue->value),
			   .value = clue->value.number };

	if (own != clue->position && !is_end)
		return;
	if (is_end && own != NO_POSITION)
		own = caller_with_source(inquiry, own, clue == inquiry->clues.items);
	place_describe(inquiry, own == NO_POSITION ? clue->position : own, &hop);
	if (own == clue->position || own == NO_POSITION ||
	    is_plain_free(inquiry, own, clue->position)) {
		hop.action = xstrdup(clue->action);
	} else {
		char *callee = demangle(place_callee(inquiry, own));

		hop.action = xasprintf("called %s, which %s", callee, clue->action);
		free(callee);
	}
	if (is_end && last && own == clue->position && hop.line.file &&
	    is_same_line(cause->hops.items, &hop))
		add_caller(inquiry, own, &hop);
	if (!is_end && last && clue->is_load && is_same_line(last, &hop)) {
		char *both = xasprintf("%s and %s", hop.action, last->action);

		free(last->action);
		last->action = both;
		free(hop.action);
		free(hop.function);
		free(hop.place);
		return;
	}
	*array_push(&cause->hops) = hop;
}

static void inquiry_finish(struct inquiry *inquiry, struct root_cause *cause)
{
	root_cause_release(cause);
	cause->kind = inquiry->kind;
	cause->confidence = confidence_name(inquiry->confidence);
	cause->ending = inquiry->ending ? xstrdup(inquiry->ending) : NULL;
	if (cause->kind || cause->ending)
		array_for_each(clue, &inquiry->clues)
			add_hop(inquiry, clue, cause);
}

/* Returns whether a longer history might change the answer. */
static bool inquire(struct report *report, struct values *values, bool is_last)
{
	struct inquiry inquiry = { report, values, &values->history,
				   xzalloc(values->history.sites.count) };
	bool needs_more;

	symptom_follow(&inquiry);
	/* The history may begin inside the call that explains a clue, such as a free(). */
	array_for_each(clue, &inquiry.clues)
		inquiry.needs_more |= !inquiry.kind &&
				      place_own_caller(&inquiry, clue->position) == NO_POSITION;
	needs_more = inquiry.needs_more && !values->history.is_whole;
	inquiry_finish(&inquiry, &report->root_cause);
	if (!inquiry.kind && inquiry.ending && (is_last || !needs_more)) {
		/* Bolder guesses may find the missing store.  If not, the first account stands. */
		inquiry_retreat(&inquiry, 0);
		inquiry.confidence = CONFIDENCE_CERTAIN;
		solver_run_any(&values->solver);
		symptom_follow(&inquiry);
		if (inquiry.kind)
			inquiry_finish(&inquiry, &report->root_cause);
	}
	inquiry_retreat(&inquiry, 0);
	free(inquiry.clues.items);
	free(inquiry.heap_calls.items);
	free(inquiry.site_kinds);
	return needs_more;
}

/* Work out the registers at the call of panic() at state->ip, from those that our probe saw. */
static void recover_at_call(const struct final_stack *final, struct thread_state *state)
{
	const struct history_end end = { final->stream, .is_alone = true };
	struct values *values = values_recover(final->recording, &end, MAX_TO_PROBE);
	u32 at = values ? values->history.steps.count : 0;

	while (at && (history_kind(&values->history, at - 1) != STEP_INSTRUCTION ||
		      history_site(&values->history, at - 1)->address != state->ip))
		at--;
	for (unsigned int reg = 0; at && reg < NR_GENERAL; reg++) {
		struct value value = values_register(values, at - 1, reg);

		if (value.confidence == CONFIDENCE_CERTAIN) {
			state->registers[reg] = value.number;
			state->unknown &= ~(1U << reg);
		}
	}
	values_destroy(values);
}

/* Returns the stack pointer at that call by the saved stack, or 0. */
static u64 find_stack_at_call(const struct final_stack *final, const struct fault *fault)
{
	const struct saved_stack *stack = saved_stack_of(final->recording, final->stream,
							 final->thread);

	array_for_each(frame, &stack->frames)
		if (frame->kind == SAVED_CALLER &&
		    frame->address - fault->place.address - 1 < MAX_INSTRUCTION_SIZE)
			return frame->sp;
	/* kdump saves a panic's registers in __crash_kexec(), which has no unwind table. */
	return fault->check == CHECK_STACK ?
		       saved_find_last_call(final, fault->place.address + DIRECT_CALL_SIZE) :
		       0;
}

/* A panic has no registers of its own.  Returns false if not even its stack pointer is found. */
static bool find_call(const struct final_stack *final, const struct fault *fault,
		      struct thread_state *state)
{
	state->unknown = UINT16_MAX;
	if (final->stream->at_stop.ip)
		recover_at_call(final, state);
	if (state->unknown >> RSP & 1)
		state->registers[RSP] = find_stack_at_call(final, fault);
	state->unknown &= ~(1U << RSP);
	return state->registers[RSP];
}

bool cause_find_end(const struct report *report, struct history_end *end,
		    struct thread_state *state)
{
	const struct fault *fault = report->first_fault.known ? &report->first_fault :
								&report->fault;
	const struct stream *stream = report->streams.count ? report->streams.items[0].stream :
							      NULL;
	const struct final_stack final = { report->recording, stream, .bits = 64,
					   .thread = report->thread };
	struct saved_registers saved;

	if (!stream || !stream->trace.size)
		return false;
	*end = (struct history_end){ stream, .fault = state };
	array_for_each(kept, &stream->kept)
		if (&kept->info == fault->signal)
			end->kept = kept;
	if (!end->kept && (!fault->known || !report->thread))
		return false;
	*state = end->kept ? kept_state(end->kept) : *report->thread;
	if (report->thread)
		state->fs_base = report->thread->fs_base;
	if (end->kept || (!stream_is_cpu(stream) && fault == &report->fault))
		return !state->is_32bit;
	state->ip = fault->place.address;
	state->has_siginfo = false;
	if (saved_find_registers(&final, state->ip, &saved)) {
		memcpy(state->registers, saved.registers, sizeof(saved.registers));
		return true;
	}
	end->is_call = true;
	return find_call(&final, fault, state);
}

static bool has_crashed(const struct report *report)
{
	const struct stream_report *first = report->streams.items;

	if (!first || first->task || !first->stream->trace.size || report->is_bystander ||
	    report->complaint || report->cause.reason == PTSNAP_REASON_SNAPSHOT)
		return false;
	/* These are their own explanation. */
	array_for_each(finding, &report->findings)
		if (finding->kind == FINDING_STACK_OVERFLOW ||
		    finding->kind == FINDING_UNCAUGHT_EXCEPTION)
			return false;
	return true;
}

void cause_find(struct report *report, bool whole)
{
	struct root_cause *cause = &report->root_cause;
	struct thread_state state;
	struct history_end end;
	bool needs_more = true;
	char *longer;

	if (!has_crashed(report) || !cause_find_end(report, &end, &state))
		return;
	if (values_problem(report->recording)) {
		cause->ending = xstrdup(values_problem(report->recording));
		return;
	}
	for (size_t i = 0, count = ARRAY_SIZE(lengths) - !whole; needs_more && i < count; i++) {
		struct values *values = values_recover(report->recording, &end, lengths[i]);

		needs_more = values && values->history.ends_at_fault &&
			     inquire(report, values, i == count - 1);
		values_destroy(values);
	}
	if (needs_more && !whole && cause->ending) {
		longer = xasprintf("%s; --all looks further back", cause->ending);
		free(cause->ending);
		cause->ending = longer;
	}
}
