/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BINARY_SYMBOL_LIST_H
#define PTSNAP_BINARY_SYMBOL_LIST_H

#include "binary/symbols.h"

/*
 * Add the lines of @file, which is as /proc/kallsyms or System.map, to @symbols.
 * Others are skipped, and so are addresses of 0, which is how the kernel hides them.
 */
void symbols_parse(struct symbols *symbols, FILE *file, bool with_modules);

/* The first with that name, or 0. */
u64 symbols_address(const struct symbols *symbols, const char *name);

/*
 * Add a kernel's own symbols from such a file, moved so that _stext is at @code.
 * Complains and returns false on failure.
 */
bool symbols_from_listing(struct symbols *symbols, const char *path, u64 code);

/* Move them so.  Returns false if there is no _stext. */
bool symbols_relocate(struct symbols *symbols, u64 code);

#endif
