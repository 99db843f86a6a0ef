/* SPDX-License-Identifier: GPL-2.0 */
/* Files that are compressed as a whole. */
#ifndef PTSNAP_READ_PACKING_DECOMPRESS_H
#define PTSNAP_READ_PACKING_DECOMPRESS_H

#include "read/packing/source.h"

/* Whether a file with this @start is in a format that decompress_open() knows. */
bool is_compressed(struct bytes start);

/* Returns the source of what @from decompresses to, or NULL if @from is not compressed. */
struct source *decompress_open(struct source *from);

#endif
