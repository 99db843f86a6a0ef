// SPDX-License-Identifier: GPL-2.0
/* Directories for output. */
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/directory.h"
#include "base/message.h"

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
