/* SPDX-License-Identifier: GPL-2.0 */
/* Turning a pipe or a compressed file into a plain file, in which readers can seek. */
#ifndef PTSNAP_READ_UNPACK_H
#define PTSNAP_READ_UNPACK_H

#include "read/packing/source.h"
#include "recording/recording.h"

/*
 * Open the input @path, which is "-" for standard input, and set recording->is_public.
 * Complains of @name and returns -1 unless it is a file, a pipe or a socket.
 */
int unpack_open(struct recording *recording, const char *path, const char *name);

/*
 * Returns a new descriptor of a plain file with the bytes of @source, which is a temporary
 * copy if need be.  Complains of @name and returns -1 on failure.
 */
int unpack_source(struct source *source, const char *name);

/* unpack_source() for all of @fd, decompressed.  If that breaks off, it is recorded as a loss. */
int unpack(struct recording *recording, int fd);

#endif
