// SPDX-License-Identifier: GPL-2.0
/*
 * Intel's flags take dumps and other files in the same places.  A core that ptsnap
 * did not record, such as a copy of /proc/kcore, is a plain ELF file here.
 */
#include <gelf.h>
#include <unistd.h>

#include "base/file.h"
#include "format/perf_layout.h"
#include "read/container/container.h"
#include "read/is_dump.h"
#include "read/unpack.h"

/* A core's notes bear our name, and so does a line in a vmcore's vmcoreinfo note. */
static bool has_our_notes(Elf *elf)
{
	GElf_Phdr segment;
	GElf_Ehdr header;
	Elf_Data *notes;

	if (!gelf_getehdr(elf, &header) || header.e_type != ET_CORE)
		return false;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_NOTE)
			continue;
		notes = elf_getdata_rawchunk(elf, (off_t)segment.p_offset, segment.p_filesz,
					     ELF_T_BYTE);
		if (notes && memmem(notes->d_buf, notes->d_size, PTSNAP_NOTE_OWNER,
				    strlen(PTSNAP_NOTE_OWNER)))
			return true;
	}
	return false;
}

bool is_dump(int fd)
{
	char start[16] = "";
	bool found;
	Elf *elf;

	if (pread(fd, start, sizeof(start) - 1, 0) <= 0)
		return false;
	if (!starts_with(start, ELFMAG))
		return starts_with(start, KDUMP_MAGIC) || starts_with(start, FLATTENED_MAGIC) ||
		       starts_with(start, PERF_MAGIC);
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	found = has_our_notes(elf);
	elf_end(elf);
	return found;
}

bool path_is_dump(const char *path)
{
	int fd = file_open_regular(path);
	bool found;

	if (fd < 0)
		return false;
	found = is_compressed(fd) || is_dump(fd);
	close(fd);
	return found;
}
