/* SPDX-License-Identifier: GPL-2.0 */
/* The file operations of a recorder's file in perffs. */
#ifndef PTSNAP_PERFFS_EVENT_FILE_H
#define PTSNAP_PERFFS_EVENT_FILE_H

#include <linux/fs.h>

extern const struct file_operations pts_event_file_operations;

int pts_event_file_of_process(struct task_struct *task);

#endif
