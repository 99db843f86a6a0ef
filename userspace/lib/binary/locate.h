/* SPDX-License-Identifier: GPL-2.0 */
/* Loading a binary's file and symbols, and adding the files that the user names. */
#ifndef PTSNAP_BINARY_LOCATE_H
#define PTSNAP_BINARY_LOCATE_H

#include "binary/binary.h"

/*
 * Look for the binary's file, on the first call only.  Returns false if it was not found,
 * and binary->problem then says why.
 */
bool binary_load(struct binaries *binaries, struct binary *binary);

/* The symbols of a loaded binary.  The first call reads them, and finds the debug file. */
const struct symbols *binary_symbols(struct binaries *binaries, struct binary *binary);

/*
 * Add the file at @path to those that are tried before any other.  Returns its binary,
 * which @binaries owns, or NULL if it is not a readable ELF file.
 */
struct binary *binaries_add_file(struct binaries *binaries, const char *path);

/* binaries_add_file() for an argument of --elf, FILE or FILE:BASE.  Complains on failure. */
bool binaries_add_elf_option(struct binaries *binaries, const char *argument);

#endif
