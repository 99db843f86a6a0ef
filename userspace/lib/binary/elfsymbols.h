/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BINARY_ELFSYMBOLS_H
#define PTSNAP_BINARY_ELFSYMBOLS_H

#include "binary/binary.h"

/* Ends the name of a PLT stub, and is all of it if its target is unknown. */
#define PLT_SUFFIX "@plt"

/* Fill in the symbols of a binary that was found. */
void elf_read_symbols(struct binary *binary);

/* The lowest address that a file gives to itself. */
u64 elf_first_address(Elf *elf);

/* The address that a file itself gives to the code at @offset. */
bool elf_address_of(Elf *elf, u64 offset, u64 *address);

#endif
