/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing the files to which a binary's symbols and DWARF were moved. */
#ifndef PTSNAP_BINARY_DEBUG_FILE_H
#define PTSNAP_BINARY_DEBUG_FILE_H

#include "binary/binary.h"

/* Set binary->debug_elf and ->debug_path, if the binary has no DWARF and a debug file is found. */
void debug_file_find(struct binaries *binaries, struct binary *binary);

/*
 * Find the file to which dwz moved what the DWARF in @elf shares with other binaries.  Returns it
 * in the result's @elf and @path, which the caller owns; they are NULL if there is none.
 */
struct attempt debug_file_find_shared(struct binaries *binaries, struct binary *binary, Elf *elf);

/* attempt_refuse(), for a file that does not belong to the binary. */
bool debug_file_refuse(const struct binaries *binaries, struct attempt *attempt);

/* Note that @attempt did not find @name, which has a part of the DWARF of @binary. */
void debug_file_note_missing(struct binary *binary, const char *name,
			     const struct attempt *attempt);

#endif
