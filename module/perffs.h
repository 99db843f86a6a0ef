/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_PERFFS_H
#define PTSNAP_PERFFS_H

#define PTS_MOUNT_POINT "/sys/kernel/perf"

int pts_perffs_init(void);
void pts_perffs_exit(void);

#endif
