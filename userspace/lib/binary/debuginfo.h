/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BINARY_DEBUGINFO_H
#define PTSNAP_BINARY_DEBUGINFO_H

#include "binary/binary.h"

/* The DWARF of a binary whose symbols have been read, or NULL.  It is read on first use. */
Dwarf *binary_dwarf(struct binary *binary);

/* Have an idle thread start on the slow part of that, unless it is long. */
void binary_prepare_dwarf(struct binary *binary);

void binary_release_dwarf(struct binary *binary);

/* A DIE's attribute, or 0 if it has no such number. */
static inline u64 debuginfo_number(Dwarf_Die *die, int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? 0 : number;
}

#endif
