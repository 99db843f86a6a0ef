// SPDX-License-Identifier: GPL-2.0
/*
 * A trace does not show which mutex a call is given.  An unlock is taken to release the last mutex
 * that the same invocation of a function took, or if it took none, the task's last.
 */
#include "base/set.h"
#include "decode/instruction.h"
#include "recording/clock.h"
#include "recording/saved_stack.h"
#include "recording/task_switches.h"
#include "report/held_locks.h"
#include "report/own_code.h"
#include "report/replay.h"

/* A task that seems to hold more has locks whose release was not seen, and the oldest are dropped. */
#define MAX_HELD 32

/* How many functions of the runtime may lie between the program and the lock. */
#define MAX_WRAPPERS 8

#define MAX_FUNCTION_SIZE (64 << 10)

enum {
	LOCK = 1,
	TRY_LOCK,
	UNLOCK,
};

static const struct watched in_process[] = {
	{ "pthread_mutex_lock", LOCK },		 { "pthread_mutex_trylock", TRY_LOCK },
	{ "pthread_mutex_timedlock", TRY_LOCK }, { "pthread_mutex_clocklock", TRY_LOCK },
	{ "pthread_mutex_unlock", UNLOCK },	 {},
};

static const struct watched in_kernel[] = {
	{ "mutex_lock*", LOCK },
	{ "mutex_trylock", TRY_LOCK },
	{ "mutex_unlock", UNLOCK },
	{},
};

struct taken {
	struct place place;
	size_t depth; /* of the function that took it */
	bool has_returned; /* that function has */
	bool was_tried; /* so it may not be held at all */
};

struct task {
	int tid;
	u64 tsc; /* of its last call or return */
	bool is_resuming; /* it has called nothing since it came back to the CPU */
	size_t count;
	struct taken taken[MAX_HELD]; /* oldest first */
};

struct tracker {
	struct table by_tid;
	ARRAY(struct task *) tasks;
	struct task *running;
	struct set own_sites, runtime_sites;
	struct set handovers; /* the sites whose lock was released after their function returned */
};

static bool is_own(struct tracker *tracker, const struct final_stack *final, size_t depth)
{
	struct place place = final_stack_place(final, depth);

	if (!set_has(&tracker->own_sites, place.address) &&
	    !set_has(&tracker->runtime_sites, place.address))
		set_add(is_own_place(final->recording, &place) ? &tracker->own_sites :
								 &tracker->runtime_sites,
			place.address);
	return set_has(&tracker->own_sites, place.address);
}

/* Returns the depth of the program's function that is locking or unlocking. */
static size_t find_user(struct tracker *tracker, const struct final_stack *final)
{
	size_t caller = final_stack_depth(final) - 1;

	for (size_t out = 0; out <= min_u64(caller, MAX_WRAPPERS); out++)
		if (is_own(tracker, final, caller - out))
			return caller - out;
	return caller;
}

static void drop(struct task *task, size_t index)
{
	memmove(task->taken + index, task->taken + index + 1,
		(--task->count - index) * sizeof(*task->taken));
}

static void unlock(struct tracker *tracker, struct task *task, size_t depth)
{
	size_t found = task->count - 1;

	for (size_t i = 0; i < task->count; i++)
		if (!task->taken[i].has_returned && task->taken[i].depth == depth)
			found = i;
	if (task->taken[found].has_returned)
		set_add(&tracker->handovers, task->taken[found].place.address);
	drop(task, found);
}

static void leave(struct task *task, size_t depth)
{
	for (size_t i = task->count; i--;) {
		if (task->taken[i].depth != depth)
			continue;
		task->taken[i].has_returned = true;
		if (task->taken[i].was_tried)
			drop(task, i);
	}
}

/* What a task did on another CPU is not in this stream, and it may have unlocked there. */
static struct task *switch_to(struct tracker *tracker, const struct call *call,
			      const struct final_stack *final)
{
	const struct ptsnap_clock *clock = &final->recording->clock;
	struct task *task = table_get(&tracker->by_tid, call->tid);

	if (!task) {
		task = xzalloc(sizeof(*task));
		task->tid = call->tid;
		table_put(&tracker->by_tid, call->tid, task);
		*array_push(&tracker->tasks) = task;
	}
	if (task->count &&
	    task_ran_elsewhere(final->recording, final->stream, task->tid,
			       clock_time(clock, task->tsc), clock_time(clock, call->tsc)))
		task->count = 0;
	task->is_resuming = true;
	tracker->running = task;
	return task;
}

static void take_call(void *context, const struct call *call, int role,
		      const struct final_stack *final)
{
	struct tracker *tracker = context;
	struct task *task = tracker->running;
	size_t depth;

	if (call->kind == CALL_GAP)
		array_for_each(each, &tracker->tasks)
			(*each)->count = 0;
	if (call->kind != CALL_ENTER && call->kind != CALL_LEAVE)
		return;
	if (!task || task->tid != call->tid)
		task = switch_to(tracker, call, final);
	task->tsc = call->tsc;
	if (call->kind == CALL_ENTER) {
		task->is_resuming = false;
		if (role == UNLOCK && task->count)
			unlock(tracker, task, find_user(tracker, final));
		return;
	}
	/* Frames that end at once are out of date, and did not return. */
	if (task->is_resuming)
		return;
	leave(task, call->depth + 1);
	if (role != LOCK && role != TRY_LOCK)
		return;
	if (task->count == MAX_HELD)
		drop(task, 0);
	depth = find_user(tracker, final);
	task->taken[task->count++] = (struct taken){ final_stack_place(final, depth), depth,
						     .was_tried = role == TRY_LOCK };
}

/* A function with no way to unlock is meant to return with its lock held. */
static bool can_unlock(struct image *image, const struct function *function)
{
	static const char *const names[] = { "*mutex*unlock*", "*lock_guard*D[12]Ev" };
	u64 end = min_u64(function->end, function->start + MAX_FUNCTION_SIZE);
	struct instruction instruction;
	u8 code[MAX_INSTRUCTION_SIZE];

	for (u64 at = function->start; at < end; at += instruction.length) {
		instruction = instruction_decode((struct bytes){ code, image_read(image, at, code,
										  sizeof(code)) },
						 at, 64);
		if (!instruction.length)
			break;
		if (instruction.is_direct && !function_has_inside(function, instruction.next) &&
		    name_matches_any(image_function(image, instruction.next).name, names,
				     ARRAY_SIZE(names)))
			return true;
	}
	return false;
}

void held_locks_find(struct held_locks *locks, struct recording *recording,
		     const struct stream *stream)
{
	struct image *image = saved_stack_image(recording, stream);
	struct tracker tracker = {};

	replay(recording, stream, stream_is_cpu(stream) ? in_kernel : in_process, take_call,
	       &tracker);
	array_for_each(entry, &tracker.tasks) {
		const struct task *task = *entry;

		for (const struct taken *taken = task->taken; taken < task->taken + task->count;
		     taken++)
			if (!taken->was_tried)
				*array_push(&locks->all) = (struct held_lock){
					task->tid, task->tsc, taken->place,
					taken->has_returned &&
						!set_has(&tracker.handovers,
							 taken->place.address) &&
						can_unlock(image, &taken->place.function)
				};
	}
	image_destroy(image);
	table_release(&tracker.by_tid, free);
	free(tracker.tasks.items);
	set_release(&tracker.own_sites);
	set_release(&tracker.runtime_sites);
	set_release(&tracker.handovers);
}
