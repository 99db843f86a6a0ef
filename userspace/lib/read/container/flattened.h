/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_CONTAINER_FLATTENED_H
#define PTSNAP_READ_CONTAINER_FLATTENED_H

#include "base/spans.h"

#define FLATTENED_MAGIC "makedumpfile\0"

/* A dump's bytes.  A flattened one reads as "makedumpfile -R" would have left it. */
struct dumpfile {
	int fd;
	u64 size;
	u64 stored; /* the size of the file itself; a flattened one may claim any other */
	struct spans pieces;
	bool holes_are_zero; /* and not what a cut took away */
};

/* Keeps its own copy of @fd. */
void dumpfile_open(struct dumpfile *file, int fd);
void dumpfile_close(struct dumpfile *file);

/* Fails unless the file has all of them. */
bool dumpfile_read(const struct dumpfile *file, u64 offset, void *buffer, size_t size);

#endif
