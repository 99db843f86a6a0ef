/* SPDX-License-Identifier: GPL-2.0 */
/* The hook that puts a recorded process's trace into its core dump. */
#ifndef PTSNAP_SAVE_COREDUMP_H
#define PTSNAP_SAVE_COREDUMP_H

int pts_coredump_init(void);
void pts_coredump_exit(void);

#endif
