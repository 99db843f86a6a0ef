/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_REAPER_H
#define PTSNAP_REAPER_H

#include <linux/workqueue.h>

int pts_reaper_init(void);
void pts_reaper_exit(void);
void pts_reaper_queue(struct work_struct *work);
void pts_reaper_wait(void);

#endif
