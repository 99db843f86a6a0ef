/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BINARY_READ_OBSERVER_H
#define PTSNAP_BINARY_READ_OBSERVER_H

#include "base/base.h"

struct binary;
struct function;
struct symbol;

/* Is told of all that is read from binaries, so that an extract can do without them. */
struct read_observer {
	void (*code)(struct read_observer *observer, struct binary *binary, u64 offset);
	void (*symbol)(struct read_observer *observer, struct binary *binary,
		       const struct symbol *symbol);
	void (*line)(struct read_observer *observer, const struct function *function, u64 address);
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
