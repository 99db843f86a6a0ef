/* SPDX-License-Identifier: GPL-2.0 */
/* The probes and notifiers through which the module learns of a kernel crash. */
#ifndef PTSNAP_CRASH_HOOKS_H
#define PTSNAP_CRASH_HOOKS_H

int pts_hooks_init(void);
void pts_hooks_exit(void);

#endif
