// SPDX-License-Identifier: GPL-2.0
/* Files that we read, whose paths may come from a dump. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

bool file_read_at(int fd, u64 offset, void *buffer, size_t size)
{
	return pread(fd, buffer, size, (off_t)offset) == (ssize_t)size;
}

int file_open_regular(const char *path)
{
	struct stat info;

	if (stat(path, &info) || !S_ISREG(info.st_mode))
		return -1;
	/* It may be another file by now. */
	return open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

bool file_is_same(const char *path, const char *other)
{
	struct stat first, second;

	return !stat(path, &first) && !stat(other, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}
