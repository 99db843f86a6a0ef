/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BASE_OUTFILE_H
#define PTSNAP_BASE_OUTFILE_H

#include <stdio.h>
#include <sys/types.h>

#include "base/base.h"

/* A file that gets its name only once it is whole.  One is open at a time. */
struct outfile {
	FILE *file;
	char *path;
};

/* Both complain when they return false.  A failed commit removes the file. */
bool outfile_open(struct outfile *out, const char *path, mode_t mode);
bool outfile_commit(struct outfile *out);
void outfile_discard(struct outfile *out);

#endif
