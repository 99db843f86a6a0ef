/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_CRASH_RESERVED_FILE_H
#define PTSNAP_CRASH_RESERVED_FILE_H

#include <linux/fs.h>

#include "crash/reserved.h"

extern const struct file_operations pts_last_crash_operations;

int pts_last_crash_init(struct pts_reserved *reserved);
size_t pts_last_crash_measure(const u8 *bytes, size_t size);
bool pts_last_crash_exists(void);
int pts_last_crash_remove(void);

#endif
