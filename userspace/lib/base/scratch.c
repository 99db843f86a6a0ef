// SPDX-License-Identifier: GPL-2.0
/* Temporary files that may be as large as a dump, so /tmp, often in RAM, comes last. */
#include <fcntl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/scratch.h"

const char *scratch_directory(void)
{
	return getenv("TMPDIR") ?: access("/var/tmp", W_OK) ? "/tmp" : "/var/tmp";
}

int scratch_open(void)
{
	char *path = xasprintf("%s/ptconvert-XXXXXX", scratch_directory());
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd >= 0)
		unlink(path);
	free(path);
	return fd;
}
