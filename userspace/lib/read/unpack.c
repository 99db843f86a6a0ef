// SPDX-License-Identifier: GPL-2.0
/* Opening an input, and making a plain file of it. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "read/packing/decompress.h"
#include "read/unpack.h"

int unpack_open(struct recording *recording, const char *path, const char *name)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC) :
				     dup(STDIN_FILENO);
	struct stat info;

	if (fd < 0 || fstat(fd, &info)) {
		complain("%s: %m; check its name and permissions", name);
		return -1;
	}
	file_note_input(path, fd);
	recording->is_public = S_ISREG(info.st_mode) && (info.st_mode & S_IROTH);
	if (S_ISREG(info.st_mode) || S_ISFIFO(info.st_mode) || S_ISSOCK(info.st_mode))
		return fd;
	complain("%s: a %s, not a dump; give a core or a vmcore", name,
		 S_ISDIR(info.st_mode) ? "directory" : "device");
	close(fd);
	return -1;
}

int unpack_source(struct source *source, const char *name)
{
	int fd = source->fd >= 0 ? fcntl(source->fd, F_DUPFD_CLOEXEC, 0) : source_copy(source);

	if (fd < 0)
		complain("%s: " SOURCE_NO_ROOM, name, scratch_directory());
	return fd;
}

int unpack(struct recording *recording, int fd)
{
	struct growth growth = {};
	struct source *source = source_of_fd(fd, &growth), *other;
	const char *problem;
	int plain;

	while ((other = decompress_open(source)))
		source = other;
	plain = unpack_source(source, recording->name);
	for (; source; source = other) {
		problem = source_take_problem(source);
		if (problem)
			recording_miss(recording, "%s", problem);
		other = source->from;
		source_close(source);
	}
	return plain;
}
