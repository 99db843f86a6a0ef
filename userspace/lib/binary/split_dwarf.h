/* SPDX-License-Identifier: GPL-2.0 */
/*
 * With -gsplit-dwarf, a binary has only lines, and a skeleton of each unit.  The rest of a unit is
 * in a .dwo file, or in a .dwp file that packs those of a whole binary.
 */
#ifndef PTSNAP_BINARY_SPLIT_DWARF_H
#define PTSNAP_BINARY_SPLIT_DWARF_H

#include "base/table.h"
#include "binary/dwarf_file.h"

struct split_file;

/* Those of one binary that have been opened.  Zeroed, it is empty. */
struct split_units {
	struct table by_id;
	ARRAY(struct split_file *) files;
};

struct split_unit {
	Dwarf *dwarf; /* NULL if it was not found */
	Dwarf_Die die;
	u64 base; /* subtract it from an address, to look that up in @die */
	u8 *addresses;
};

/*
 * Find the unit of which @skeleton is the skeleton.  @parts are the sections that the skeleton is
 * in.  If there is none, returns NULL and notes the problem in @binary.
 */
struct split_unit *split_units_find(struct split_units *units, struct binaries *binaries,
				    struct binary *binary, const struct dwarf_parts *parts,
				    Dwarf_Die *skeleton);

void split_units_release(struct split_units *units);

#endif
