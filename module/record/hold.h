/* SPDX-License-Identifier: GPL-2.0 */
/* Holding a thread's trace of user mode still while the thread stays in the kernel. */
#ifndef PTSNAP_RECORD_HOLD_H
#define PTSNAP_RECORD_HOLD_H

#include <linux/workqueue.h>

struct pts_recorder;

/**
 * struct pts_hold - a recorder's state during one stay in the kernel
 * @ticks: timer interrupts that have found the thread there; not 0 while @release is
 *	queued.  Only the thread and its interrupts change this.
 * @stop: the work that disables the PT event; holds a reference to the recorder
 * @release: the task work that enables it again; holds references to the recorder and
 *	the module
 */
struct pts_hold {
	atomic_t ticks;
	struct work_struct stop;
	struct callback_head release;
};

void pts_hold_prepare(struct pts_hold *hold);
void pts_hold_cancel(struct pts_recorder *recorder);
int pts_hold_init(void);
void pts_hold_exit(void);

#endif
