// SPDX-License-Identifier: GPL-2.0
/* Moving through the past: by one instruction of a thread, or until something stops it. */
#include "gdb/replay.h"

/* How many steps are run between two looks for Ctrl-C. */
#define POLL_STEPS (UINT32_C(1) << 16)

/* How many steps an interrupt may have taken, for a step to pass over it. */
#define MAX_INTERRUPT (UINT32_C(1) << 20)

#define NO_STACK(where)                         \
	"The stack pointer is not known " where \
	", so gdb could not tell frames apart.  Only stepi and breakpoints will work there."

static const struct replay_thread *thread_at(const struct replay *replay, u32 position)
{
	u32 number = history_chunk(replay_history(replay), position)->thread;

	array_for_each(thread, &replay->threads)
		if (thread->number == number)
			return thread;
	return NULL;
}

static struct stop at_start(const struct replay *replay)
{
	const struct history *history = replay_history(replay);

	return (struct stop){
		STOP_EDGE,
		.message =
			history->is_whole ?
				xstrdup("The trace begins here.") :
				xasprintf(
					"This is %'zu instructions back, which is as far as a replay goes.  'ptconvert calls' and 'insns' list the rest.",
					history->steps.count)
	};
}

/* The first move that meets the obstacle at @position stops, and the next one passes it. */
static bool is_stopped_by(struct replay *replay, u32 position)
{
	u32 distance = replay_history(replay)->steps.count - position;
	bool stops = replay->barrier != distance;

	replay->barrier = stops ? distance : NO_POSITION;
	return stops;
}

static char *word_gap(const struct replay *replay, u32 position)
{
	const struct gap_reason *gap = history_gap(replay_history(replay), position);

	return xasprintf("The trace of %s has a gap here: %s.  Move again to pass it.",
			 thread_at(replay, position)->stream->name,
			 gap ? gap->problem : "it ran in user mode, which was not traced");
}

static bool shows_change(struct replay *replay, const struct watchpoint *watchpoint, u32 position)
{
	bool are_whole[2] = { true, true }, differ = false;

	for (u64 i = 0; i < min_u64(watchpoint->size, PAGE_BYTES); i++) {
		struct value before = values_memory(replay->values, position,
						    watchpoint->address + i, 1);
		struct value after = values_memory(replay->values, position + 1,
						   watchpoint->address + i, 1);

		are_whole[0] &= value_is_shown(before);
		are_whole[1] &= value_is_shown(after);
		differ |= before.number != after.number;
	}
	return are_whole[0] && are_whole[1] && differ;
}

static bool overlaps(u64 address, u64 size, const struct watchpoint *watchpoint)
{
	return address < watchpoint->address ?
		       watchpoint->address - address < size :
		       size && address - watchpoint->address < watchpoint->size;
}

/* Does the step at @position touch a watchpoint?  If so, make @stop say it. */
static bool hits_watchpoint(struct replay *replay, const struct stops *stops, u32 position,
			    struct stop *stop)
{
	const struct solver *solver = &replay->values->solver;

	for (u32 id = dataflow_first_access(&solver->flow, position);
	     id < solver->lifted_accesses && solver_access(solver, id)->position == position;
	     id++) {
		const struct access *access = solver_access(solver, id);
		u8 kind = access->kind == ACCESS_LOAD ? WATCH_READS : WATCH_WRITES;
		u64 size, address;

		if (access->is_attempted ||
		    (access->kind >= ACCESS_KERNEL && access->kind != ACCESS_ANYWHERE))
			continue;
		if (!access->is_placed) {
			stop->unplaced += kind == WATCH_WRITES;
			continue;
		}
		address = solver_address(solver, access, &size);
		array_for_each(watchpoint, &stops->watchpoints) {
			if (!(watchpoint->kinds & kind) || !overlaps(address, size, watchpoint))
				continue;
			stop->reason = STOP_WATCHPOINT;
			stop->watchpoint = *watchpoint;
			stop->is_unchanged = watchpoint->kinds == WATCH_WRITES &&
					     !shows_change(replay, watchpoint, position);
			return true;
		}
	}
	return false;
}

static bool is_breakpoint(const struct replay *replay, const struct stops *stops, u32 position)
{
	const struct history *history = replay_history(replay);
	u64 address = history_site(history, position)->address;

	array_for_each(breakpoint, &stops->breakpoints)
		if (*breakpoint == address)
			return history_kind(history, position) == STEP_INSTRUCTION;
	return false;
}

/* Is a debugger to stop just before this step?  The last one of a thread may be a fault. */
static bool is_resting_place(const struct history *history, u32 position)
{
	return history_kind(history, position) == STEP_INSTRUCTION ||
	       history_next(history, position) == NO_POSITION;
}

/* Go on to the next resting place of the thread that took the step at @position. */
static void move_past(struct replay *replay, u32 position)
{
	const struct history *history = replay_history(replay);
	u32 next = history_next(history, position);

	while (next != NO_POSITION && !is_resting_place(history, next) &&
	       history_kind(history, next) != STEP_GAP)
		next = history_next(history, next);
	replay->position = next == NO_POSITION ? position + 1 : next;
	if (replay->position == history->threads.items[0].last &&
	    history_kind(history, next) == STEP_STOP)
		replay->position = history->steps.count;
}

/* Move to just before the step at @position, or its instruction if it is a system call's return. */
static void move_before(struct replay *replay, u32 position)
{
	const struct history *history = replay_history(replay);

	while (history_kind(history, position) != STEP_INSTRUCTION &&
	       history_previous(history, position) != NO_POSITION)
		position = history_previous(history, position);
	replay->position = position;
}

/* Returns the one that is to be passed next, in that direction; or NO_POSITION. */
static u32 step_ahead(struct replay *replay, const struct stops *stops, bool is_backward)
{
	if (is_backward && !replay->position)
		replay_extend(replay);
	if (stops->watchpoints.count)
		replay_values(replay);
	if (is_backward)
		return replay->position ? replay->position - 1 : NO_POSITION;
	return replay_is_at_end(replay) ? NO_POSITION : replay->position;
}

static struct stop run(struct replay *replay, const struct stops *stops, bool is_backward)
{
	struct stop stop = { STOP_EDGE };
	u32 at;

	for (u32 count = 1; (at = step_ahead(replay, stops, is_backward)) != NO_POSITION; count++) {
		const struct history *history = replay_history(replay);
		bool counts = !stops->only ||
			      history_chunk(history, at)->thread == stops->only->number;

		if (counts && history_kind(history, at) == STEP_GAP && is_stopped_by(replay, at)) {
			stop.reason = STOP_OBSTACLE;
			stop.message = word_gap(replay, at);
			return stop;
		}
		if (counts && (is_backward || count > 1) && is_breakpoint(replay, stops, at)) {
			stop.reason = STOP_BREAKPOINT;
			replay->position = at;
		}
		if (counts && (is_backward || stop.reason != STOP_BREAKPOINT) &&
		    stops->watchpoints.count && hits_watchpoint(replay, stops, at, &stop))
			(is_backward ? move_before : move_past)(replay, at);
		if (stop.reason != STOP_EDGE) {
			stop.thread = thread_at(replay, at);
			return stop;
		}
		replay->position = at + !is_backward;
		if (count % POLL_STEPS == 0 && stops->is_interrupted(stops->context)) {
			stop.reason = STOP_INTERRUPTED;
			return stop;
		}
	}
	if (is_backward)
		stop.message = at_start(replay).message;
	return stop;
}

/* Say so if the store that a run back from @from has stopped at cannot have been the last. */
static void check_last_store(struct replay *replay, u32 from, struct stop *stop)
{
	u32 store = replay->position, after = history_next(replay_history(replay), store);
	bool differs = false;

	for (u64 i = 0; after != NO_POSITION && i < min_u64(stop->watchpoint.size, PAGE_BYTES);
	     i++) {
		struct value then, now;

		replay->position = from;
		now = replay_byte(replay, stop->watchpoint.address + i);
		then = values_memory(replay->values, after, stop->watchpoint.address + i, 1);
		differs |= value_is_shown(now) && value_is_shown(then) && now.number != then.number;
	}
	replay->position = store;
	if (differs)
		stop->message = xstrdup(
			"This was not the last store: one of unknown address changed the value after it.");
}

static bool knows_stack(struct replay *replay, const struct replay_thread *thread)
{
	return value_is_shown(replay_register(replay, thread, RSP));
}

struct stop replay_run(struct replay *replay, const struct stops *stops, bool is_backward)
{
	bool knew_stack = stops->only && knows_stack(replay, stops->only);
	u32 distance = replay_history(replay)->steps.count - replay->position,
	    length = replay->length;
	u32 barrier = replay->barrier;
	struct stop stop = run(replay, stops, is_backward);

	/* A longer history may have the address of a store that was passed without one. */
	while (stop.unplaced && stop.reason != STOP_INTERRUPTED && replay->length != length) {
		free(stop.message);
		length = replay->length;
		replay->barrier = barrier;
		replay->position = replay_history(replay)->steps.count - distance;
		stop = run(replay, stops, is_backward);
	}
	if (is_backward && stop.unplaced && stop.reason == STOP_WATCHPOINT)
		check_last_store(replay, replay_history(replay)->steps.count - distance, &stop);
	/* A step over a call ends at a breakpoint in the right frame, and gdb would run on past it. */
	if (knew_stack && stop.reason == STOP_BREAKPOINT && !knows_stack(replay, stops->only)) {
		stop.reason = STOP_OBSTACLE;
		stop.message = xstrdup(NO_STACK("here"));
	}
	return stop;
}

/*
 * A processor that is stepped does not stop in the handler of an interrupt.  Returns the other end
 * of the one that begins or ends at @position, if it came back to @address; or else @position.
 */
static u32 pass_interrupt(const struct history *history, u32 position, u64 address,
			  bool is_backward)
{
	int tid = history_chunk(history, position)->tid;
	u32 at = position, later = position;

	for (u32 i = 0;
	     i < MAX_INTERRUPT && at != NO_POSITION && history_kind(history, at) != STEP_GAP; i++) {
		bool is_other_end =
			is_backward ? history_kind(history, at) == STEP_STOP &&
					      history_site(history, at)->address == address :
				      history_site(history, later)->branch == BRANCH_FAR_RETURN &&
					      history_site(history, at)->address == address;

		if (is_other_end && history_chunk(history, at)->tid == tid)
			return is_backward ? at : later;
		later = at;
		at = (is_backward ? history_previous : history_next)(history, at);
	}
	return position;
}

/* Returns @thread's last step before the replay's position, or NO_POSITION. */
static u32 previous_step(struct replay *replay, const struct replay_thread *thread)
{
	do {
		const struct history *history = replay_history(replay);
		u32 next = replay_next_step(replay, thread), previous = NO_POSITION;

		if (thread->number != NO_POSITION)
			previous = next == NO_POSITION ?
					   history->threads.items[thread->number].last :
					   history_previous(history, next);
		if (previous != NO_POSITION &&
		    previous >= (history->is_whole ? 0 : replay->length < MAX_HISTORY))
			return previous;
	} while (thread->stream && replay_extend(replay));
	return NO_POSITION;
}

static struct stop step_back(struct replay *replay, const struct replay_thread *thread,
			     const struct stops *stops)
{
	struct stop stop = { STOP_STEPPED };
	u32 at;

	while ((at = previous_step(replay, thread)) != NO_POSITION) {
		const struct history *history = replay_history(replay);
		enum step_kind kind = history_kind(history, at);
		u32 next = history_next(history, at), other = at;

		if ((kind == STEP_GAP || kind == STEP_ENTRY) && is_stopped_by(replay, at))
			return (struct stop){ STOP_OBSTACLE, .message = word_gap(replay, at) };
		if (kind == STEP_INSTRUCTION &&
		    history_site(history, at)->branch == BRANCH_FAR_RETURN && next != NO_POSITION &&
		    history_kind(history, next) != STEP_ENTRY)
			other = pass_interrupt(history, at, history_site(history, next)->address,
					       true);
		if (stops->watchpoints.count && replay->values->is_solved &&
		    stop.reason == STOP_STEPPED)
			hits_watchpoint(replay, stops, at, &stop);
		replay->position = other;
		if (history_kind(history, other) == STEP_INSTRUCTION)
			return stop;
	}
	return at_start(replay);
}

static struct stop step_on(struct replay *replay, const struct replay_thread *thread,
			   const struct stops *stops)
{
	const struct history *history = &replay_values(replay)->history;
	u32 at = replay_next_step(replay, thread), next;
	struct stop stop = { STOP_STEPPED };

	if (at == NO_POSITION)
		return (struct stop){ STOP_EDGE };
	if (history_kind(history, at) == STEP_GAP && is_stopped_by(replay, at))
		return (struct stop){ STOP_OBSTACLE, .message = word_gap(replay, at) };
	if (stops->watchpoints.count)
		hits_watchpoint(replay, stops, at, &stop);
	next = history_next(history, at);
	if (next != NO_POSITION && history_kind(history, next) == STEP_STOP && history->is_kernel)
		at = pass_interrupt(history, next, history_site(history, next)->address, false);
	move_past(replay, at);
	return stop;
}

/* gdb tells a call from a jump by the stack pointer, and without that would step wrongly. */
struct stop replay_step(struct replay *replay, const struct replay_thread *thread,
			const struct stops *stops, bool is_backward)
{
	bool knew_stack = knows_stack(replay, thread);
	u32 distance = replay_history(replay)->steps.count - replay->position;
	u32 barrier = replay->barrier;
	struct stop stop = (is_backward ? step_back : step_on)(replay, thread, stops);

	if (stop.reason == STOP_EDGE)
		replay->position = replay_history(replay)->steps.count - distance;
	if (stop.reason != STOP_STEPPED || !knew_stack || knows_stack(replay, thread) ||
	    barrier != NO_POSITION)
		return stop;
	replay->position = replay_history(replay)->steps.count - distance;
	replay->barrier = distance;
	return (struct stop){ STOP_OBSTACLE, .message = xstrdup(NO_STACK("beyond here")) };
}
