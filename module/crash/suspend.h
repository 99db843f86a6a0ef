/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping the PT unit and the traces valid across suspend and hibernation. */
#ifndef PTSNAP_CRASH_SUSPEND_H
#define PTSNAP_CRASH_SUSPEND_H

int pts_suspend_init(void);
void pts_suspend_exit(void);

#endif
