/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BASE_FILE_H
#define PTSNAP_BASE_FILE_H

#include "base/base.h"

/* Fails unless the file has all @size bytes. */
bool file_read_at(int fd, u64 offset, void *buffer, size_t size);

/* For reading.  Returns -1 unless it is a regular file: opening another kind could block. */
int file_open_regular(const char *path);

/* Whether both exist, and are one file. */
bool file_is_same(const char *path, const char *other);

#endif
