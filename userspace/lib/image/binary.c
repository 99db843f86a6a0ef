// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the files that a trace ran through.  PT says only which way each
 * branch went, so the wrong bytes would tell a plausible and false story: a
 * file whose build-id differs is refused.
 */
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "image/binary.h"
#include "image/elfsymbols.h"

#define DELETED " (deleted)"

static bool same_id(const struct build_id *a, const struct build_id *b)
{
	return a->size == b->size && !memcmp(a->bytes, b->bytes, a->size);
}

bool binary_may_equal(const struct binary *a, const struct binary *b)
{
	if (!a || !b)
		return a == b;
	return a->id.size && b->id.size ? same_id(&a->id, &b->id) : !strcmp(a->path, b->path);
}

const char *binary_name(const struct binary *binary)
{
	const char *slash = strrchr(binary->path, '/');

	return slash ? slash + 1 : binary->path;
}

struct binary *binaries_get(struct binaries *binaries, struct bytes path, const struct build_id *id)
{
	char *name = xstrndup(path.size ? (const char *)path.data : "", path.size);
	size_t length = strlen(name);
	struct binary *binary;

	if (length > strlen(DELETED) && !strcmp(name + length - strlen(DELETED), DELETED))
		name[length - strlen(DELETED)] = '\0';
	if ((name[0] != '/' || name[1] == '/') && strcmp(name, VDSO_NAME) != 0) {
		free(name);
		return NULL;
	}
	array_for_each(known, &binaries->all) {
		if (same_id(&(*known)->id, id) && !strcmp((*known)->path, name)) {
			free(name);
			return *known;
		}
	}
	binary = xzalloc(sizeof(*binary));
	binary->path = name;
	binary->id = *id;
	*array_push(&binaries->all) = binary;
	return binary;
}

void binaries_add_vdso(struct binaries *binaries, struct bytes image)
{
	array_for_each(known, &binaries->vdsos)
		if (known->size == image.size && !memcmp(known->data, image.data, image.size))
			return;
	*array_push(&binaries->vdsos) = (struct bytes){ xmemdup(image.data, image.size),
							image.size };
}

void binaries_release(struct binaries *binaries)
{
	array_for_each(binary, &binaries->all) {
		symbols_release(&(*binary)->symbols);
		elf_end((*binary)->elf);
		free((*binary)->problem);
		free((*binary)->path);
		free(*binary);
	}
	array_for_each(vdso, &binaries->vdsos)
		free((void *)vdso->data);
	free(binaries->all.items);
	free(binaries->vdsos.items);
	free(binaries->dump_directory);
}

static bool has_id(Elf *elf, const struct build_id *wanted)
{
	const void *id;

	return !wanted->size || (dwelf_elf_gnu_build_id(elf, &id) == wanted->size &&
				 !memcmp(id, wanted->bytes, wanted->size));
}

/* Takes @fd.  Returns false if it is not the ELF file that we want. */
static bool adopt_file(struct binary *binary, int fd, const char *path)
{
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);

	if (elf_kind(elf) == ELF_K_ELF && has_id(elf, &binary->id))
		binary->contents.data = (const u8 *)elf_rawfile(elf, &binary->contents.size);
	if (binary->contents.data) {
		binary->elf = elf;
		elf_read_symbols(elf, fd, path, &binary->symbols);
		elf_cntl(elf, ELF_C_FDDONE);
	} else {
		elf_end(elf);
	}
	close(fd);
	return binary->elf;
}

/* Takes @path.  Keeps in @refused the first that exists but is another file. */
static bool try_path(struct binary *binary, char *path, char **refused)
{
	struct stat info;
	int fd = -1;

	/* Opening a FIFO or a device could block, or do worse. */
	if (!stat(path, &info) && S_ISREG(info.st_mode))
		fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd >= 0 && !adopt_file(binary, fd, path) && !*refused)
		*refused = xstrdup(path);
	free(path);
	return binary->elf;
}

static bool search_files(const struct binaries *binaries, struct binary *binary, char **refused)
{
	const char *sysroot = binaries->sysroot, *name = binary_name(binary);

	if (sysroot && (try_path(binary, xasprintf("%s%s", sysroot, binary->path), refused) ||
			try_path(binary, xasprintf("%s/%s", sysroot, name), refused)))
		return true;
	/* With no build-id to check, trust only the place that we were told. */
	if ((!sysroot || binary->id.size) && try_path(binary, xstrdup(binary->path), refused))
		return true;
	return binary->id.size && binaries->dump_directory &&
	       try_path(binary, xasprintf("%s/%s", binaries->dump_directory, name), refused);
}

static bool search_vdsos(const struct binaries *binaries, struct binary *binary)
{
	array_for_each(vdso, &binaries->vdsos) {
		int fd = memfd_create("vdso", MFD_CLOEXEC);

		if (fd < 0)
			return false;
		if (write(fd, vdso->data, vdso->size) != (ssize_t)vdso->size)
			close(fd);
		else if (adopt_file(binary, fd, VDSO_NAME))
			return true;
	}
	return false;
}

static char *describe_problem(const struct binary *binary, const char *refused)
{
	struct text text;
	FILE *file = text_open(&text);

	fputs(binary->path, file);
	for (size_t i = 0; i < binary->id.size; i++)
		fprintf(file, "%s%02x%s", i ? "" : " (build-id ", binary->id.bytes[i],
			i + 1 < binary->id.size ? "" : ")");
	if (refused)
		fprintf(file, " was not found, and %s is a different file", refused);
	else
		fputs(" was not found", file);
	if (binary->path[0] == '/')
		fputs("; give --sysroot a directory that has it", file);
	return text_close(&text);
}

bool binary_load(const struct binaries *binaries, struct binary *binary)
{
	char *refused = NULL;

	if (binary->searched)
		return binary->elf;
	binary->searched = true;
	elf_version(EV_CURRENT);
	if (!(binary->path[0] == '/' ? search_files(binaries, binary, &refused) :
				       search_vdsos(binaries, binary)))
		binary->problem = describe_problem(binary, refused);
	free(refused);
	return binary->elf;
}
