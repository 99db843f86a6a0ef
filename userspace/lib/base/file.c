// SPDX-License-Identifier: GPL-2.0
/* Input files, whose paths may come from a dump; directories; and temporary files. */
#include <fcntl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/message.h"
#include "base/parallel.h"

struct input {
	dev_t device;
	ino_t inode;
};

static ARRAY(struct input) inputs;

bool file_read_at(int fd, u64 offset, void *buffer, size_t size)
{
	return pread(fd, buffer, size, (off_t)offset) == (ssize_t)size;
}

int file_probe_regular(const char *path)
{
	struct stat info;

	if (stat(path, &info) || !S_ISREG(info.st_mode))
		return -1;
	/* Someone may have replaced the file with a FIFO or a terminal since stat(). */
	return open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

int file_open_regular(const char *path)
{
	int fd = file_probe_regular(path);

	file_note_input(path, fd);
	return fd;
}

static void add_input(const struct stat *info)
{
	parallel_lock();
	*array_push(&inputs) = (struct input){ info->st_dev, info->st_ino };
	parallel_unlock();
}

void file_note_input(const char *path, int fd)
{
	struct stat info;
	char *part;

	/* Reading a pipe or a character device does not make it something that can be lost. */
	if (fd < 0 || fstat(fd, &info) || !(S_ISREG(info.st_mode) || S_ISBLK(info.st_mode)))
		return;
	add_input(&info);
	/* To rename a link on the way to the file would be to rename the input. */
	part = xstrdup(path);
	for (char *end = strchr(part, '\0'); end; end = strrchr(part, '/')) {
		*end = '\0';
		if (!lstat(part, &info) && S_ISLNK(info.st_mode))
			add_input(&info);
	}
	free(part);
}

bool file_is_input(const struct stat *info)
{
	array_for_each(input, &inputs)
		if (input->device == info->st_dev && input->inode == info->st_ino)
			return true;
	return false;
}

bool file_is_same(const char *path, const char *other)
{
	struct stat first, second;

	return !stat(path, &first) && !stat(other, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

bool is_directory(const char *path)
{
	struct stat info;

	return !stat(path, &info) && S_ISDIR(info.st_mode);
}

bool make_directory(const char *path, mode_t mode)
{
	char *parent = xstrdup(path);

	for (char *slash = parent; *slash && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(parent, mode);
		*slash = '/';
	}
	free(parent);
	if (is_directory(path) || !mkdir(path, mode))
		return true;
	complain("cannot make the directory %s: %m; choose another with -o", path);
	return false;
}

/* /tmp comes last, because it is often in RAM. */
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
