// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "binary/elf_file.h"

static void note_refusal(struct attempt *attempt, const char *path, const char *why)
{
	if (why && !attempt->refused)
		attempt->refused = xasprintf("%s %s", path, why);
}

bool attempt_open(struct attempt *attempt, const char *path)
{
	errno = 0;
	attempt->fd = file_probe_regular(path);
	if (attempt->fd < 0) {
		if (errno == EACCES && !access(path, F_OK))
			note_refusal(attempt, path, "is not readable by you");
		return false;
	}
	elf_version(EV_CURRENT);
	attempt->path = xstrdup(path);
	attempt->elf = elf_begin(attempt->fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	/* If libelf cannot map a file, it says nothing until the contents are asked for. */
	if (!attempt->elf ||
	    (elf_kind(attempt->elf) == ELF_K_ELF && !elf_contents(attempt->elf).data))
		attempt->lacks_memory |= errno == ENOMEM;
	else if (elf_kind(attempt->elf) == ELF_K_ELF)
		return true;
	return attempt_refuse(attempt, "is a different file");
}

bool attempt_refuse(struct attempt *attempt, const char *why)
{
	note_refusal(attempt, attempt->path, why);
	elf_end(attempt->elf);
	close(attempt->fd);
	free(attempt->path);
	attempt->elf = NULL;
	attempt->path = NULL;
	return false;
}

/* The file is mapped, so its descriptor can be closed.  A recording may name thousands. */
bool attempt_accept(struct attempt *attempt)
{
	file_note_input(attempt->path, attempt->fd);
	elf_cntl(attempt->elf, ELF_C_FDDONE);
	close(attempt->fd);
	return true;
}

struct bytes elf_contents(Elf *elf)
{
	struct bytes contents = {};

	contents.data = (const u8 *)elf_rawfile(elf, &contents.size);
	return contents;
}

bool elf_is_cut_short(Elf *elf)
{
	GElf_Ehdr header;

	return gelf_getehdr(elf, &header) && header.e_shoff && !elf_nextscn(elf, NULL);
}

const char *elf_section_name(Elf *elf, const GElf_Shdr *header)
{
	const char *name = NULL;
	size_t names;

	if (!elf_getshdrstrndx(elf, &names))
		name = elf_strptr(elf, names, header->sh_name);
	return name ?: "";
}

bool elf_find_section(Elf *elf, const char *name, u32 type, struct bytes *contents)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		if (header.sh_type != type || strcmp(elf_section_name(elf, &header), name) != 0)
			continue;
		if (contents)
			*contents = bytes_slice(elf_contents(elf), header.sh_offset,
						header.sh_size);
		return true;
	}
	return false;
}
