/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_IMAGE_WITNESS_H
#define PTSNAP_IMAGE_WITNESS_H

#include "base/base.h"

struct binary;
struct function;
struct symbol;

/* Is told of all that is read from binaries, so that an extract can do without them. */
struct witness {
	void (*code)(struct witness *witness, struct binary *binary, u64 offset);
	void (*symbol)(struct witness *witness, struct binary *binary, const struct symbol *symbol);
	void (*line)(struct witness *witness, const struct function *function, u64 address);
};

/* What an extract has in place of DWARF: one struct source_line of an address. */
struct known_line {
	u64 offset; /* in @binary, or else the address; first, since it is the key */
	const struct binary *binary;
	u32 depth; /* 0 for the innermost */
	int line;
	char *function; /* or NULL */
	char *file; /* or NULL */
};

#endif
