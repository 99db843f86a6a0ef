/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_COMMON_CODE_ELF_H
#define PTSNAP_WRITE_COMMON_CODE_ELF_H

#include <sys/types.h>

#include "write/common/executed_code.h"

/* Some pages of code, to be written as an ELF file that other tools can load. */
struct codefile {
	ARRAY(const struct code_page *) pages; /* in order of address */
	bool is_32bit;
};

/* Add a page whose address is no lower than the last.  It replaces one at that address. */
void codefile_add(struct codefile *file, const struct code_page *page);

/* Where the page with that index will be in the file. */
u64 codefile_offset(const struct codefile *file, size_t index);

/* With a symbol for each function of @code in those pages.  Complains on failure. */
bool codefile_write(const struct codefile *file, const struct code *code, const char *path,
		    mode_t mode);

/* A copy of @binary, which must be loaded.  Complains on failure. */
bool codefile_copy(const struct binary *binary, const char *path, mode_t mode);

#endif
