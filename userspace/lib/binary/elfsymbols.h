/* SPDX-License-Identifier: GPL-2.0 */
/* The functions of an ELF file, and the relation between its offsets and its addresses. */
#ifndef PTSNAP_BINARY_ELFSYMBOLS_H
#define PTSNAP_BINARY_ELFSYMBOLS_H

#include "binary/binary.h"

/* A PLT stub is named "target@plt", or just "@plt" if its target is unknown. */
#define PLT_SUFFIX "@plt"

/* Fill in binary->symbols.  The binary must have been loaded. */
void elf_read_symbols(struct binary *binary);

/* The link-time address of the file's first PT_LOAD segment, rounded down to its alignment. */
u64 elf_first_address(Elf *elf);

/* Find the link-time @address of the code at @offset.  Returns false if no code is there. */
bool elf_address_of(Elf *elf, u64 offset, u64 *address);

#endif
