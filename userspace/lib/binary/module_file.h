/* SPDX-License-Identifier: GPL-2.0 */
/* A kernel module's file, whose DWARF has no addresses until libdwfl has relocated it. */
#ifndef PTSNAP_BINARY_MODULE_FILE_H
#define PTSNAP_BINARY_MODULE_FILE_H

#include "binary/binary.h"

struct module_file;

/* Returns NULL unless @binary, which is loaded, is a relocatable file. */
struct module_file *module_file_open(const struct binary *binary);
void module_file_close(struct module_file *file);

/* Returns NULL if it has none. */
Dwarf *module_file_dwarf(struct module_file *file);

/*
 * Find the address that the DWARF gives the running kernel's @symbol.  Returns false unless
 * the file is of that module, and has just one symbol of that name and size.
 */
bool module_file_find(struct module_file *file, const struct symbol *symbol, u64 *address);

/*
 * Work out from the @running kernel's symbols where each of the file's sections was loaded.
 * Returns their addresses by their index, with 0 for those that no symbol places; free that.
 * Returns NULL if that module was not loaded, or the file is of another build of it.
 */
u64 *module_file_place(const struct module_file *file, const struct symbols *running);

#endif
