/* SPDX-License-Identifier: GPL-2.0 */
/* An output file that gets its name only once it is complete.  Only one may be open at a time. */
#ifndef PTSNAP_BASE_OUTFILE_H
#define PTSNAP_BASE_OUTFILE_H

#include <stdio.h>
#include <sys/types.h>

#include "base/base.h"

struct outfile {
	FILE *file;
	char *path;
};

/* Start a file that will be @path, with @mode less the umask.  Complains on failure. */
bool outfile_open(struct outfile *out, const char *path, mode_t mode);

/* Close the file and give it its name.  On failure, complains and removes it. */
bool outfile_commit(struct outfile *out);

/* Close the file and remove it. */
void outfile_discard(struct outfile *out);

#endif
