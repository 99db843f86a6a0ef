/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_CRASH_HOOKS_H
#define PTSNAP_CRASH_HOOKS_H

int pts_crash_init(void);
void pts_crash_exit(void);

#endif
