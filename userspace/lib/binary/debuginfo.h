/* SPDX-License-Identifier: GPL-2.0 */
/* A binary's DWARF, from the file itself or from its separate debug file. */
#ifndef PTSNAP_BINARY_DEBUGINFO_H
#define PTSNAP_BINARY_DEBUGINFO_H

#include "binary/binary.h"

/*
 * Returns the DWARF, which the binary owns, or NULL if there is none.  Call
 * binary_symbols() first, since that finds the debug file.
 */
Dwarf *binary_dwarf(struct binary *binary);

/* Have idle threads start inflating compressed DWARF for binary_dwarf(), unless it is large. */
void binary_prepare_dwarf(struct binary *binary);

void binary_release_dwarf(struct binary *binary);

/* The value of the attribute @name of @die, or 0 if that is absent or not a number. */
static inline u64 debuginfo_number(Dwarf_Die *die, int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? 0 : number;
}

#endif
