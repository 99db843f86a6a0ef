/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_UNPACK_H
#define PTSNAP_READ_UNPACK_H

#include "recording/recording.h"

bool is_compressed(int fd);

/*
 * Copy all that @fd gives, decompressed if need be, to a file in which readers can
 * seek, and return that.  If it breaks off, that is a loss.  Complains and returns -1
 * on failure.  @file_size is 0 for a pipe.
 */
int unpack(struct recording *recording, int fd, u64 file_size);

#endif
