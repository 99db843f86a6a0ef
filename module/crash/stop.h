/* SPDX-License-Identifier: GPL-2.0 */
/* Stopping the PT unit of every CPU at a crash, and the STOP notes that say where each was. */
#ifndef PTSNAP_CRASH_STOP_H
#define PTSNAP_CRASH_STOP_H

#include <linux/ptsnap.h>

struct pt_regs;

int pts_stop_init(struct list_head *notes);
void pts_stop_exit(void);
void pts_stop_all_cpus(enum ptsnap_hook hook, unsigned long address, struct pt_regs *regs,
		       bool fatal);
void pts_stop_wait(void);
void pts_stop_halting_cpu(void);
const struct ptsnap_stop *pts_stop_state(int cpu);
void pts_stop_reset(void);

#endif
