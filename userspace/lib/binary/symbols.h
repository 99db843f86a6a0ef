/* SPDX-License-Identifier: GPL-2.0 */
/* A table of symbols that is searched by address, for a kernel or for one binary. */
#ifndef PTSNAP_BINARY_SYMBOLS_H
#define PTSNAP_BINARY_SYMBOLS_H

#include "base/alloc.h"

struct symbol {
	u64 start;
	u64 end; /* if left 0, symbols_finish() ends it at the next symbol */
	char *name;
	const char *module; /* or NULL; from symbols_module() */
	char type; /* as nm shows it */
	u32 order; /* its place before sorting, which breaks ties */
};

/* A zeroed table is empty.  Add to it, call symbols_finish(), and only then search it. */
struct symbols {
	ARRAY(struct symbol) table;
	ARRAY(char *) modules;
	ARRAY(u8) digests; /* of the first symbols' names, as far as symbols_address() has got */
};

/* Add a symbol with a copy of @name.  The result is valid until the next one is added. */
struct symbol *symbols_add(struct symbols *symbols, u64 start, char type, const char *name);

/* Returns a copy of a module's @name that lasts as long as the table. */
const char *symbols_module(struct symbols *symbols, const char *name);

/* Sort the symbols and trim overlaps.  Of several at one address, the first added stays. */
void symbols_finish(struct symbols *symbols);

/* Returns the symbol that holds @address, or NULL. */
const struct symbol *symbols_find(const struct symbols *symbols, u64 address);
void symbols_release(struct symbols *symbols);

static inline bool symbol_is_code(const struct symbol *symbol)
{
	return strchr("tTwW", symbol->type);
}

#endif
