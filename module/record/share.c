// SPDX-License-Identifier: GPL-2.0
/*
 * Nobody knows which thread will crash, so a small buffer for each is better than a large one
 * for some.  Default buffers get smaller once half of the memory is spent.  When all of it is,
 * a new thread has a sibling's large buffer replaced by a small one.  If that fails too, it
 * waits for memory to come back.
 */
#include <linux/lockdep.h>
#include <linux/sched/signal.h>

#include "record/budget.h"
#include "record/jobs.h"
#include "record/registry.h"
#include "record/share.h"

#define MEDIUM_PAGES 16
#define MEDIUM_FROM_PERCENT 50
#define SMALL_FROM_PERCENT 62

/* Others may take the room that a thread has made, but it does not make room for ever. */
#define MAX_TRIES 8

/*
 * Protects @waiting, the recorders that found no memory, to which it holds no references.
 * Process context only; only a task's pi_lock and the reaper's queue nest inside it.
 */
static DEFINE_SPINLOCK(waiting_lock);
static LIST_HEAD(waiting);
static unsigned int refunds; /* how often memory has come back */

/* How much is spent of whichever limit on the current task's buffers is the tightest. */
static unsigned int percent_spent(const struct pts_session *session)
{
	u64 percent = pts_budget_percent(session->account, session->exempt);

	if (session->memlock_limited)
		percent = max_t(u64, percent,
				atomic64_read(&current->mm->pinned_vm) * 100 /
					(rlimit(RLIMIT_MEMLOCK) / PAGE_SIZE ?: 1));
	return min_t(u64, percent, 100);
}

/* The pages that a new trace buffer of @target, or a copy of one, should have. */
unsigned int pts_share_pages(const struct pts_target *target)
{
	const struct pts_session *session = target->session;
	struct pts_process *process = target->process;
	unsigned int percent;
	bool crowded;

	if (!process || !session->may_shrink)
		return session->nr_pages;
	spin_lock(&process->lock);
	if (process->nr_registered <= process->crowded_at / 2)
		process->crowded_at = 0;
	crowded = process->crowded_at;
	spin_unlock(&process->lock);

	percent = percent_spent(session);
	if (crowded || percent >= SMALL_FROM_PERCENT)
		return min(session->nr_pages, PTS_MIN_PT_PAGES);
	if (percent >= MEDIUM_FROM_PERCENT)
		return min_t(unsigned int, session->nr_pages, MEDIUM_PAGES);
	return session->nr_pages;
}

/* Returns a reference to the newest sibling of @recorder with a large buffer, or NULL. */
static struct pts_recorder *take_large_sibling(struct pts_recorder *recorder)
{
	struct pts_process *process = recorder->target.process;
	struct pts_recorder *sibling, *found = NULL;

	spin_lock(&process->lock);
	list_for_each_entry(sibling, &process->large, large) {
		if (sibling != recorder) {
			found = sibling;
			kref_get(&found->kref);
			list_del_init(&found->large);
			process->crowded_at = process->nr_registered;
			break;
		}
	}
	spin_unlock(&process->lock);
	return found;
}

/*
 * Free the large buffer of another thread of the current task's process.  That thread keeps
 * the end of its trace, and gets a small buffer before its next instruction.  Returns false
 * if there is no such thread.  May sleep.
 */
bool pts_share_make_room(struct pts_recorder *recorder)
{
	struct pts_recorder *sibling = take_large_sibling(recorder);

	if (!sibling)
		return false;
	/* The job waits for this lock, so the thread runs nothing while it has no events. */
	mutex_lock(&sibling->start_lock);
	if (pts_jobs_request(sibling, PTS_JOB_START)) {
		/* If it is in user mode, let its interrupt arrive. */
		synchronize_rcu_expedited();
		pts_recorder_retire(sibling, PTSNAP_KEPT_SHRUNK, PTS_KEPT_MIN_SIZE);
	}
	mutex_unlock(&sibling->start_lock);
	pts_recorder_put(sibling);
	pts_reaper_wait();
	return true;
}

/* Offer @recorder's new buffer to pts_share_make_room().  A main thread keeps its own. */
static void offer(struct pts_recorder *recorder)
{
	const struct pts_target *target = &recorder->target;

	lockdep_assert_held(&recorder->start_lock);

	if (!target->session->may_shrink || !target->session->attr.exclude_kernel ||
	    thread_group_leader(target->task) ||
	    recorder->events->ring[PTSNAP_BUFFER_PT].size <= PTS_MIN_PT_PAGES * PAGE_SIZE)
		return;
	spin_lock(&target->process->lock);
	if (pts_registry_has(recorder))
		list_move(&recorder->large, &target->process->large);
	spin_unlock(&target->process->lock);
}

static int start_once(struct pts_recorder *recorder)
{
	bool ran_untraced;
	int err = 0;

	mutex_lock(&recorder->start_lock);
	if (recorder->events)
		goto unlock;
	ran_untraced = recorder->skip;
	err = pts_recorder_start(recorder);
	if (err)
		goto unlock;
	if (recorder->kept[0] && !recorder->kept[1] && !ran_untraced)
		recorder->kept[0]->note.flags |= PTSNAP_KEPT_GOES_ON;
	offer(recorder);
unlock:
	mutex_unlock(&recorder->start_lock);
	return err;
}

static void wait_for_memory(struct pts_recorder *recorder, unsigned int refunds_seen)
{
	spin_lock(&waiting_lock);
	if (refunds != refunds_seen)
		pts_jobs_request(recorder, PTS_JOB_START);
	else if (pts_registry_has(recorder))
		list_move_tail(&recorder->waiting, &waiting);
	spin_unlock(&waiting_lock);
}

/* A thread that has just lost its large buffer finds PT busy until the old event is freed. */
static bool is_worth_retrying(int err)
{
	return pts_charge_was_refused(err) || err == -EBUSY;
}

/*
 * Try again after @err, and make room if need be.  Threads take turns, or one would find every
 * large buffer taken by others who have yet to free them.
 */
static int retry(struct pts_recorder *recorder, int err, unsigned int *refunds_seen)
{
	struct pts_process *process = recorder->target.process;
	int tries;

	if (mutex_lock_killable(&process->room_lock))
		return err;
	for (tries = 1; tries < MAX_TRIES && is_worth_retrying(err); tries++) {
		/* First wait for the memory of threads that have just exited. */
		if (tries == 1 || err == -EBUSY)
			pts_reaper_wait();
		else if (!pts_share_make_room(recorder))
			break;
		*refunds_seen = READ_ONCE(refunds);
		err = start_once(recorder);
	}
	mutex_unlock(&process->room_lock);
	return err;
}

/* Give the current task events, if it has none.  May sleep. */
void pts_share_start(struct pts_recorder *recorder)
{
	unsigned int refunds_seen = READ_ONCE(refunds);
	int err = start_once(recorder);

	if (is_worth_retrying(err))
		err = retry(recorder, err, &refunds_seen);
	if (!err || fatal_signal_pending(current))
		return;
	pts_recorder_skip(recorder, err);
	if (pts_charge_was_refused(err) || err == -ENOMEM) {
		/* An event that is left from this try would make the next find PT busy. */
		pts_reaper_wait();
		wait_for_memory(recorder, refunds_seen);
	}
}

/* Have each thread that found no memory try again, now that a buffer has been freed. */
void pts_share_wake_waiting(void)
{
	struct pts_recorder *recorder, *next;

	spin_lock(&waiting_lock);
	WRITE_ONCE(refunds, refunds + 1);
	list_for_each_entry_safe(recorder, next, &waiting, waiting) {
		list_del_init(&recorder->waiting);
		pts_jobs_request(recorder, PTS_JOB_START);
	}
	spin_unlock(&waiting_lock);
}

/* Take @recorder, which has left the registry, off the list of those that wait. */
void pts_share_forget(struct pts_recorder *recorder)
{
	spin_lock(&waiting_lock);
	list_del_init(&recorder->waiting);
	spin_unlock(&waiting_lock);
}
