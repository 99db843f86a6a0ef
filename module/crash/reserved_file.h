/* SPDX-License-Identifier: GPL-2.0 */
/* The file "last-crash" of perffs, which holds what a panic left in reserved memory. */
#ifndef PTSNAP_CRASH_RESERVED_FILE_H
#define PTSNAP_CRASH_RESERVED_FILE_H

#include <linux/fs.h>

#include "crash/reserved.h"

extern const struct file_operations pts_reserved_file_operations;

void pts_reserved_file_find_events(void);
int pts_reserved_file_init(struct pts_reserved *memory);
size_t pts_reserved_file_measure(const u8 *bytes, size_t size);
bool pts_reserved_file_exists(void);
int pts_reserved_file_remove(void);

#endif
