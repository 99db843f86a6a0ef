/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_LASTCRASH_H
#define PTSNAP_LASTCRASH_H

#include <linux/fs.h>

#include "region.h"

extern const struct file_operations pts_last_crash_operations;

int pts_last_crash_init(struct pts_region *reserved);
size_t pts_last_crash_measure(const u8 *bytes, size_t size);
bool pts_last_crash_exists(void);
int pts_last_crash_remove(void);

#endif
