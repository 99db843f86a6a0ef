/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writing an ELF file for code that has none, such as the running kernel's or what a program
 * generated, so that other decoders can load it.
 */
#ifndef PTSNAP_WRITE_COMMON_CODE_ELF_H
#define PTSNAP_WRITE_COMMON_CODE_ELF_H

#include "base/output.h"
#include "write/common/executed_code.h"

/* The pages for one file.  Zeroed, it is empty; free pages.items to release it. */
struct code_elf {
	ARRAY(const struct code_page *) pages; /* in order of address */
	bool is_32bit;
};

/* Append @page, whose address is no lower than the last.  It replaces one at that address. */
void code_elf_add(struct code_elf *file, const struct code_page *page);

/* The offset in the file at which the page with @index will be. */
u64 code_elf_offset(const struct code_elf *file, size_t index);

/*
 * Write @file as @name, with a symbol for each function of @code that starts in its pages.
 * Complains and returns false on failure.
 */
bool code_elf_write(const struct code_elf *file, const struct executed_code *code,
		    struct output *output, const char *name);

#endif
