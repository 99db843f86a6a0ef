/* SPDX-License-Identifier: GPL-2.0 */
/* The ioctl handler of perffs's root directory. */
#ifndef PTSNAP_PERFFS_IOCTL_H
#define PTSNAP_PERFFS_IOCTL_H

#include <linux/fs.h>

long pts_ioctl(struct file *file, unsigned int command, unsigned long argument);

#endif
