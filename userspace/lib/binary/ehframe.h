/* SPDX-License-Identifier: GPL-2.0 */
/* Finding a function's bounds in the unwind table, for code that has no symbol. */
#ifndef PTSNAP_BINARY_EHFRAME_H
#define PTSNAP_BINARY_EHFRAME_H

#include <libelf.h>

#include "binary/symbols.h"

/*
 * Set the start and end of @bounds to those of the function that holds @offset.  All three
 * are offsets in the file.  Returns false if no FDE covers @offset.
 */
bool ehframe_find(Elf *elf, u64 offset, struct symbol *bounds);

#endif
