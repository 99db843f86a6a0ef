/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BINARY_EHFRAME_H
#define PTSNAP_BINARY_EHFRAME_H

#include <libelf.h>

#include "binary/symbols.h"

/* The start and end, as offsets in the file, of the function that holds @offset. */
bool ehframe_find(Elf *elf, u64 offset, struct symbol *bounds);

#endif
