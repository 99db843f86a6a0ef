/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_CRASH_HOOKS_H
#define PTSNAP_CRASH_HOOKS_H

int pts_hooks_init(void);
void pts_hooks_exit(void);

#endif
