/* SPDX-License-Identifier: GPL-2.0 */
/* Kernel symbols in the text form of /proc/kallsyms and System.map, and their relocation. */
#ifndef PTSNAP_BINARY_SYMBOL_LIST_H
#define PTSNAP_BINARY_SYMBOL_LIST_H

#include "binary/symbols.h"

/*
 * Add the symbols that @file lists to @symbols.  Malformed lines are skipped, and so are
 * addresses of 0, which is how the kernel hides them from unprivileged readers.
 */
void symbol_list_parse(struct symbols *symbols, FILE *file, bool with_modules);

/* The address of the first symbol called @name, or 0. */
u64 symbols_address(struct symbols *symbols, const char *name);

/*
 * Add the symbols that the file @path lists, except those of modules, and relocate them so
 * that _stext is at @code.  Complains and returns false on failure.
 */
bool symbol_list_load(struct symbols *symbols, const char *path, u64 code);

/* Undo or apply KASLR: move @symbols so that _stext is at @code.  False if they have no _stext. */
bool symbols_relocate(struct symbols *symbols, u64 code);

/* arm64's "$x" and "$d" mark where code and data begin.  They name nothing. */
static inline bool is_mapping_symbol(const char *name)
{
	return name[0] == '$';
}

#endif
