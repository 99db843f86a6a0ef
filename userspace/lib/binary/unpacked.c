// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "binary/unpacked.h"

void unpacked_add(struct unpacked *unpacked, int fd, const char *name)
{
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	*array_push(&unpacked->files) = (struct unpacked_file){ xstrdup(name),
								xasprintf("/proc/self/fd/%d", fd),
								build_id_of_elf(elf), fd };
	elf_end(elf);
}

const char *unpacked_name(const struct unpacked *unpacked, const char *path)
{
	array_for_each(file, &unpacked->files)
		if (!strcmp(file->path, path))
			return file->name;
	return path;
}

const char *unpacked_path(const struct unpacked *unpacked, const char *name)
{
	array_for_each(file, &unpacked->files)
		if (!strcmp(file->name, name))
			return file->path;
	return name;
}

void unpacked_release(struct unpacked *unpacked)
{
	array_for_each(file, &unpacked->files) {
		free(file->name);
		free(file->path);
		close(file->fd);
	}
	free(unpacked->files.items);
}
