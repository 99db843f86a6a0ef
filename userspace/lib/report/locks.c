// SPDX-License-Identifier: GPL-2.0
/*
 * The findings of a deadlock and of a leaked lock.  The dump says who waits for which mutex, and
 * who owns that.  The trace says where the owner took it.
 */
#include "base/set.h"
#include "recording/clock.h"
#include "recording/waiters.h"
#include "report/backtrace.h"
#include "report/findings.h"
#include "report/held_locks.h"
#include "report/own_code.h"
#include "report/subject.h"

/* How many mutexes are looked into, and how many tasks a cycle may have. */
#define MAX_MUTEXES 1024
#define MAX_CYCLE 64

#define MAX_FINDINGS 16

struct search {
	struct report *report;
	struct held_locks held;
	struct set replayed; /* the ids of the streams that @held has */
	struct set explained; /* the mutexes that a finding has */
};

/* A thread that a signal took out of its wait, and that died in the handler, still counts as waiting. */
static const struct thread_state *before_handler(const struct report *report,
						 const struct thread_state *thread,
						 struct thread_state *room)
{
	const struct stream_report *first = report->streams.items;

	array_for_each(kept, &first->stream->kept) {
		if (&kept->info == report->first_fault.signal && thread->tid == first->tid) {
			*room = recording_kept_thread(first->stream, kept);
			return room;
		}
	}
	return thread;
}

/* Find where @waiter waits.  Returns false if its stack shows that it is not for a mutex. */
static bool find_wait(const struct report *report, const struct waiter *waiter, struct place *place)
{
	static const char *const lockers[] = { "*mutex_lock*", "*mutex_cond_lock" };
	struct recording *recording = report->recording;
	const struct stream *stream = report->streams.items->stream;
	struct backtrace backtrace = {};
	const struct thread_state *thread = NULL;
	struct thread_state room;
	bool is_mutex = false;
	struct image *image;
	size_t own;

	if (is_kernel_address(waiter->mutex))
		thread = subject_thread(recording, &(struct subject){ stream, waiter->tid }, &room);
	array_for_each(each, &recording->threads)
		if (each->cpu < 0 && each->tid == waiter->tid)
			thread = before_handler(report, each, &room);
	if (!thread)
		return false;
	image = saved_stack_image(recording, stream);
	backtrace_of_saved(&backtrace, image, saved_stack_of(recording, stream, thread),
			   FROM_STACK);
	own = own_frame_from(recording, &backtrace, 0);
	for (size_t i = 0; i < own; i++)
		is_mutex |= name_matches_any(backtrace.frames.items[i].place.function.name, lockers,
					     ARRAY_SIZE(lockers));
	*place = own < backtrace.frames.count ? backtrace.frames.items[own].place :
						(struct place){};
	free(backtrace.frames.items);
	image_destroy(image);
	return is_mutex;
}

/* Could @lock be held by the owner of @waiter's mutex? */
static bool is_owners(const struct recording *recording, const struct waiter *waiter,
		      const struct held_lock *lock)
{
	if (waiter->owner >= 0)
		return lock->tid == waiter->owner;
	array_for_each(thread, &recording->threads)
		if (thread->tid == lock->tid)
			return false;
	return lock->is_leaked && !recording_sleeper(recording, lock->tid);
}

/* Add to @search->held the locks of each stream that the owner of @waiter's mutex may be in. */
static void replay_owner(struct search *search, const struct waiter *waiter)
{
	struct recording *recording = search->report->recording;

	array_for_each(entry, &recording->streams) {
		const struct stream *stream = *entry;

		if ((is_kernel_address(waiter->mutex) ? stream_is_cpu(stream) :
							stream->info.tid == waiter->owner) &&
		    set_add(&search->replayed, stream->id))
			held_locks_find(&search->held, recording, stream);
	}
}

/*
 * A kernel's mutex points at its owner's task_struct, which a new task gets once the owner has
 * exited.  Take that to have happened if the seeming owner was made after a task that leaked a
 * lock had ended, and either waits for the mutex itself or is not seen to hold one.
 */
static void check_for_reuse(struct search *search, struct waiter *waiter)
{
	const struct recording *recording = search->report->recording;
	const struct waiter orphan = { .owner = -1 };
	bool follows_leak = false;

	if (!waiter->owner_start)
		return;
	replay_owner(search, waiter);
	array_for_each(lock, &search->held.all) {
		if (lock->tid == waiter->owner && waiter->owner != waiter->tid)
			return;
		follows_leak |= is_owners(recording, &orphan, lock) &&
				clock_convert(&recording->clock, "mono", lock->tsc) <
					waiter->owner_start;
	}
	if (follows_leak) {
		waiter->owner = -1;
		waiter->owner_is_gone = true;
	}
}

/* Returns where the owner of @waiter's mutex took the locks that it holds, if that is one place. */
static const struct held_lock *find_taking(struct search *search, const struct waiter *waiter)
{
	const struct recording *recording = search->report->recording;
	const struct held_lock *found = NULL;

	replay_owner(search, waiter);
	array_for_each(lock, &search->held.all) {
		if (!is_owners(recording, waiter, lock))
			continue;
		if (found && found->place.address != lock->place.address)
			return NULL;
		found = lock;
	}
	return found;
}

static bool add_wait(struct search *search, struct finding *finding, const struct waiter *waiter)
{
	struct lock_wait *wait = array_push(&finding->waits);
	const struct held_lock *taking;

	wait->waiter = waiter;
	if (!find_wait(search->report, waiter, &wait->place))
		return false;
	taking = find_taking(search, waiter);
	if (taking)
		wait->taken_at = taking->place;
	return true;
}

static void add_finding(struct search *search, struct finding *finding, bool is_true)
{
	if (!is_true || search->report->findings.count >= MAX_FINDINGS) {
		finding_release(finding);
		return;
	}
	array_for_each(wait, &finding->waits)
		set_add(&search->explained, wait->waiter->mutex);
	*array_push(&search->report->findings) = *finding;
}

/*
 * Returns how many tasks are in a cycle with @first; or 0 if it is in none, or another in it has
 * a lower tid.  A core lists threads in the order in which they stopped, which is chance.
 */
static size_t measure_cycle(const struct recording *recording, const struct waiter *first)
{
	const struct waiter *waiter = first;

	for (size_t length = 1; length <= MAX_CYCLE && !waiter->owner_is_gone; length++) {
		waiter = recording_waiter(recording, waiter->owner);
		if (!waiter || waiter->tid < first->tid)
			break;
		if (waiter == first)
			return length;
	}
	return 0;
}

static void add_deadlock(struct search *search, const struct waiter *waiter, size_t length)
{
	struct finding finding = { FINDING_DEADLOCK, .tid = waiter->tid };
	bool is_true = true;

	for (; length-- && is_true;
	     waiter = recording_waiter(search->report->recording, waiter->owner))
		is_true = add_wait(search, &finding, waiter);
	finding.place = finding.waits.items->place;
	add_finding(search, &finding, is_true);
}

static void check_leak(struct search *search, const struct waiter *waiter)
{
	struct finding finding = { FINDING_LEAKED_LOCK, .tid = waiter->owner };
	bool is_true = add_wait(search, &finding, waiter);
	const struct held_lock *taking = is_true ? find_taking(search, waiter) : NULL;

	if (taking) {
		finding.place = taking->place;
		finding.tid = taking->tid;
	}
	add_finding(search, &finding,
		    is_true && (waiter->owner_is_gone || (taking && taking->is_leaked)));
}

void locks_find(struct report *report)
{
	struct recording *recording = report->recording;
	struct search search = { report };
	struct set checked = {};
	struct thread_state room;
	size_t length;

	array_for_each(thread, &recording->threads)
		if (thread->cpu < 0)
			waiters_check_thread(recording, report->streams.items->stream,
					     before_handler(report, thread, &room));
	array_for_each(waiter, &recording->waiters)
		check_for_reuse(&search, *waiter);
	array_for_each(waiter, &recording->waiters) {
		length = measure_cycle(recording, *waiter);
		if (length > 1 && !set_has(&search.explained, (*waiter)->mutex) &&
		    report->findings.count < MAX_FINDINGS)
			add_deadlock(&search, *waiter, length);
	}
	array_for_each(waiter, &recording->waiters) {
		if (!set_has(&search.explained, (*waiter)->mutex) &&
		    checked.members.count < MAX_MUTEXES && set_add(&checked, (*waiter)->mutex))
			check_leak(&search, *waiter);
		/* A task that waits for itself, and leaked nothing, has locked twice. */
		if (!set_has(&search.explained, (*waiter)->mutex) &&
		    measure_cycle(recording, *waiter) == 1 && report->findings.count < MAX_FINDINGS)
			add_deadlock(&search, *waiter, 1);
	}
	set_release(&checked);
	set_release(&search.replayed);
	set_release(&search.explained);
	free(search.held.all.items);
}
