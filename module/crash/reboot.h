/* SPDX-License-Identifier: GPL-2.0 */
/* Stopping every trace before a reboot or a kexec. */
#ifndef PTSNAP_CRASH_REBOOT_H
#define PTSNAP_CRASH_REBOOT_H

int pts_reboot_init(void);
void pts_reboot_exit(void);

#endif
