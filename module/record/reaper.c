// SPDX-License-Identifier: GPL-2.0
/*
 * Deferred freeing of recorders and events.  Most lose their last reference in a
 * tracepoint, which cannot sleep, and only a kernel thread may close a file
 * synchronously.
 */
#include <linux/lockdep.h>
#include <linux/sched.h>
#include <linux/workqueue.h>

#include "record/reaper.h"

static struct workqueue_struct *queue;
static LLIST_HEAD(pending);

static void reap_batch(void)
{
	struct llist_node *batch = llist_del_all(&pending);
	struct pts_release *release, *next;

	llist_for_each_entry_safe(release, next, batch, node) {
		release->free(release);
		cond_resched();
	}
}

/* Freeing one object may release others, and pts_reaper_wait() waits for those too. */
static void reap(struct work_struct *work)
{
	reap_batch();
	reap_batch();
}

static DECLARE_DELAYED_WORK(reap_work, reap);

/*
 * Have the object freed soon.  The delay of one tick spares most exiting tasks a
 * switch to the worker.  Any context but NMI.
 */
void pts_reaper_queue(struct pts_release *release)
{
	lockdep_assert(!in_nmi());

	llist_add(&release->node, &pending);
	queue_delayed_work(queue, &reap_work, 1);
}

/*
 * Wait until everything that is queued has been freed, and so has let go of the PT
 * unit and its budget.  May sleep; not for the reaper itself.
 */
void pts_reaper_wait(void)
{
	might_sleep();
	lockdep_assert(current_work() != &reap_work.work);

	flush_delayed_work(&reap_work);
}

int pts_reaper_init(void)
{
	queue = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND, 0);
	return queue ? 0 : -ENOMEM;
}

void pts_reaper_exit(void)
{
	pts_reaper_wait();
	destroy_workqueue(queue);
}
