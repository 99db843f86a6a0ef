/* SPDX-License-Identifier: GPL-2.0 */
/* A binary's DWARF, from the file itself or from its separate debug file. */
#ifndef PTSNAP_BINARY_DEBUGINFO_H
#define PTSNAP_BINARY_DEBUGINFO_H

#include "binary/binary.h"

/*
 * Returns the DWARF, which the binary owns, or NULL if there is none.  Call
 * binary_symbols() first, since that finds the debug file.
 */
Dwarf *binary_dwarf(struct binaries *binaries, struct binary *binary);

/*
 * Returns @unit, of binary_dwarf(); or the split unit, if @unit is a skeleton and that is found.
 * *@address is changed to the one to look up in the result.
 */
Dwarf_Die *binary_whole_unit(struct binaries *binaries, struct binary *binary, Dwarf_Die *unit,
			     u64 *address);

/* Returns NULL unless @binary, which is loaded, is a kernel module. */
struct module_file *binary_module_file(struct binary *binary);

/* Have idle threads start unpacking compressed DWARF for binary_dwarf(), unless it is large. */
void binary_prepare_dwarf(struct binary *binary);

void binary_release_dwarf(struct binary *binary);

/* The value of the attribute @name of @die, or 0 if that is absent or not a number. */
static inline u64 debuginfo_number(Dwarf_Die *die, int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? 0 : number;
}

/* The same for a string, or NULL. */
static inline const char *debuginfo_text(Dwarf_Die *die, int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

/* Fill @target with the entry that @link refers to.  @link may be NULL. */
bool debuginfo_follow(Dwarf_Attribute *link, Dwarf_Die *target);

#endif
