// SPDX-License-Identifier: GPL-2.0
/*
 * Where objects are freed.  Most die in a tracepoint, which cannot sleep, and
 * only a kernel thread may drop a file synchronously.
 */
#include "reaper.h"

static struct workqueue_struct *queue;

/* Any context but NMI. */
void pts_reaper_queue(struct work_struct *work)
{
	queue_work(queue, work);
}

/* On return, what was queued before the call has let go of the PT unit. */
void pts_reaper_wait(void)
{
	flush_workqueue(queue);
}

int pts_reaper_init(void)
{
	queue = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND, 0);
	return queue ? 0 : -ENOMEM;
}

void pts_reaper_exit(void)
{
	destroy_workqueue(queue);
}
