/* SPDX-License-Identifier: GPL-2.0 */
/* Freezing the traces at a kernel crash, and keeping them if the kernel survives it. */
#ifndef PTSNAP_CRASH_FREEZE_H
#define PTSNAP_CRASH_FREEZE_H

#include <linux/ptsnap.h>

struct pt_regs;

int pts_freeze_init(void);
void pts_freeze_exit(void);
void pts_freeze(enum ptsnap_reason reason, enum ptsnap_hook hook, void *address,
		struct pt_regs *regs);
void pts_freeze_schedule_pause(void);
void pts_freeze_halting_cpu(void);
void pts_freeze_update_clock(void);
const struct ptsnap_cause *pts_freeze_cause(void);
void pts_freeze_recover(void);

#endif
