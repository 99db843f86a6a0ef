/* SPDX-License-Identifier: GPL-2.0 */
/* The reaper: a workqueue that frees objects for callers that cannot sleep. */
#ifndef PTSNAP_RECORD_REAPER_H
#define PTSNAP_RECORD_REAPER_H

#include <linux/llist.h>

/* Embedded in an object that the reaper is to free, by calling @free in a kernel thread. */
struct pts_release {
	struct llist_node node;
	void (*free)(struct pts_release *release);
};

int pts_reaper_init(void);
void pts_reaper_exit(void);
void pts_reaper_queue(struct pts_release *release);
void pts_reaper_wait(void);

#endif
