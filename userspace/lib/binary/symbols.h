/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BINARY_SYMBOLS_H
#define PTSNAP_BINARY_SYMBOLS_H

#include "base/alloc.h"

struct symbol {
	u64 start;
	u64 end; /* if 0 when added, it runs to the next symbol */
	char *name;
	const char *module; /* or NULL; from symbols_module() */
	char type; /* as nm shows it */
	u32 order; /* in which it was added */
};

/* Zeroed, it is empty.  Add to it, finish it, and only then search it. */
struct symbols {
	ARRAY(struct symbol) table;
	ARRAY(char *) modules;
};

struct symbol *symbols_add(struct symbols *symbols, u64 start, char type, const char *name);

/* A copy of @name that lasts as long as the table. */
const char *symbols_module(struct symbols *symbols, const char *name);

/* Sorts them.  Of several at one address, the first that was added stays. */
void symbols_finish(struct symbols *symbols);

const struct symbol *symbols_find(const struct symbols *symbols, u64 address);
void symbols_release(struct symbols *symbols);

#endif
