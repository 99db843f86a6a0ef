/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_RECORD_REAPER_H
#define PTSNAP_RECORD_REAPER_H

#include <linux/llist.h>

/* Part of an object that is freed later, by @free. */
struct pts_release {
	struct llist_node node;
	void (*free)(struct pts_release *release);
};

int pts_reaper_init(void);
void pts_reaper_exit(void);
void pts_reaper_queue(struct pts_release *release);
void pts_reaper_wait(void);

#endif
