/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The bytes of a vmcore file.  A plain file reads as it is, and a flattened one reads as
 * "makedumpfile -R" would have rearranged it.
 */
#ifndef PTSNAP_READ_CONTAINER_FLATTENED_H
#define PTSNAP_READ_CONTAINER_FLATTENED_H

#include "base/spans.h"

#define FLATTENED_MAGIC "makedumpfile\0"

struct dumpfile {
	int fd;
	u64 size; /* as it reads, after any rearranging */
	u64 stored; /* its size on disk; a flattened file can claim any @size */
	struct spans pieces; /* where each range of offsets is stored */
	bool holes_are_zero; /* the end record was seen, so no gap is due to a cut */
};

/* @fd is duplicated, so the caller may close it. */
void dumpfile_open(struct dumpfile *file, int fd);
void dumpfile_close(struct dumpfile *file);

/* Returns false unless the file has all @size bytes at @offset.  Any thread may call this. */
bool dumpfile_read(const struct dumpfile *file, u64 offset, void *buffer, size_t size);

#endif
