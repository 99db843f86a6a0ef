/* SPDX-License-Identifier: GPL-2.0 */
/* Opening an ELF file that may be the one that is looked for, and finding its sections. */
#ifndef PTSNAP_BINARY_ELF_FILE_H
#define PTSNAP_BINARY_ELF_FILE_H

#include <gelf.h>

#include "base/bytes.h"

/* A search for one file, which tries many paths. */
struct attempt {
	char *path; /* of the file that is open as @elf, or NULL */
	Elf *elf;
	int fd;
	char *refused; /* the first file that exists and is of no use, and why; or NULL */
	bool lacks_memory; /* a file was too large to map */
};

/* Open @path in @attempt, if it is an ELF file.  Then call one of the next two. */
bool attempt_open(struct attempt *attempt, const char *path);

/* Close the file.  Unless @why is NULL, note it as refused.  Returns false. */
bool attempt_refuse(struct attempt *attempt, const char *why);

/* Take the file as an input.  The caller then owns attempt->path and ->elf.  Returns true. */
bool attempt_accept(struct attempt *attempt);

/* All the bytes of @elf. */
struct bytes elf_contents(Elf *elf);

/* Whether the section headers of @elf, which are last in the file, are cut off. */
bool elf_is_cut_short(Elf *elf);

/* Never NULL. */
const char *elf_section_name(Elf *elf, const GElf_Shdr *header);

/* Returns whether @elf has a section @name of @type, and sets *@contents unless that is NULL. */
bool elf_find_section(Elf *elf, const char *name, u32 type, struct bytes *contents);

#endif
