/* SPDX-License-Identifier: GPL-2.0 */
/* Turning a pipe or a compressed file into a plain file, in which readers can seek. */
#ifndef PTSNAP_READ_UNPACK_H
#define PTSNAP_READ_UNPACK_H

#include "recording/recording.h"

/* Whether @fd starts with the magic number of a format that unpack() decompresses. */
bool is_compressed(int fd);

/*
 * Copy all of @fd to a temporary file, decompressed if need be, and return the copy's
 * descriptor.  Input that breaks off is recorded as a loss.  Complains and returns -1 on
 * failure.  @file_size is the size of @fd, or 0 for a pipe.
 */
int unpack(struct recording *recording, int fd, u64 file_size);

#endif
