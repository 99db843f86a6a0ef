/* SPDX-License-Identifier: GPL-2.0 */
/* The files beside a dump in its archive: programs, debug files and perf's copy of the kernel. */
#ifndef PTSNAP_BINARY_UNPACKED_H
#define PTSNAP_BINARY_UNPACKED_H

#include "base/alloc.h"
#include "binary/buildid.h"

/* Each is a temporary file with no name. */
struct unpacked_file {
	char *name; /* for messages */
	char *path; /* which opens it for as long as @fd is open */
	struct build_id id;
	int fd;
};

struct unpacked {
	ARRAY(struct unpacked_file) files;
};

/* Take over the file @fd, and copy its @name. */
void unpacked_add(struct unpacked *unpacked, int fd, const char *name);

/* The name to show for @path: that of the unpacked file which it opens, or else @path. */
const char *unpacked_name(const struct unpacked *unpacked, const char *path);

/* The path that opens the unpacked file called @name; or @name, if there is none. */
const char *unpacked_path(const struct unpacked *unpacked, const char *name);

void unpacked_release(struct unpacked *unpacked);

#endif
