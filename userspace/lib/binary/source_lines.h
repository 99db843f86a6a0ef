/* SPDX-License-Identifier: GPL-2.0 */
/* The source lines and inlined functions at an address of a binary, from its DWARF. */
#ifndef PTSNAP_BINARY_SOURCE_LINES_H
#define PTSNAP_BINARY_SOURCE_LINES_H

#include "binary/binary.h"

/* A place in the source.  The strings last as long as the binary. */
struct source_line {
	const char *function; /* the linkage name of an inlined function; else NULL */
	const char *file; /* NULL if unknown */
	int line;
};

#define MAX_INLINED 16

/* The functions and blocks that an address is in. */
struct scopes {
	Dwarf_Die unit;
	Dwarf_Die whole_unit; /* the same, or its split unit */
	u64 address; /* as that has it */
	ARRAY(Dwarf_Die) dies; /* innermost first; the caller frees the items */
};

/* Returns false, with no dies, if the DWARF does not cover the link-time @address. */
bool binary_scopes(struct binaries *binaries, struct binary *binary, u64 address,
		   struct scopes *scopes);

/*
 * Fill @lines with the source of the link-time @address: first the functions inlined there,
 * innermost first, and last the line in the function itself.  Returns how many entries that is,
 * which is at least one.
 */
size_t binary_source_lines(struct binaries *binaries, struct binary *binary, u64 address,
			   struct source_line lines[MAX_INLINED]);

/* Returns only the innermost file and line, which is far quicker to find. */
struct source_line binary_source_line(struct binaries *binaries, struct binary *binary,
				      u64 address);

#endif
