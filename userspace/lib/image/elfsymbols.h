/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_IMAGE_ELFSYMBOLS_H
#define PTSNAP_IMAGE_ELFSYMBOLS_H

#include <libelf.h>

#include "image/symbols.h"

/* Stands for a whole section of PLT stubs. */
#define PLT_SYMBOL "@plt"

/* The functions of @elf, which is open as @fd, by their offsets in the file. */
void elf_read_symbols(Elf *elf, int fd, const char *path, struct symbols *symbols);

#endif
