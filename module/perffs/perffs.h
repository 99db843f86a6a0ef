/* SPDX-License-Identifier: GPL-2.0 */
/* perffs, the file system through which user space starts, reads and stops recordings. */
#ifndef PTSNAP_PERFFS_PERFFS_H
#define PTSNAP_PERFFS_PERFFS_H

int pts_perffs_init(void);
void pts_perffs_exit(void);

#endif
