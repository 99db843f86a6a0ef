/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_IMAGE_SYMBOLFILE_H
#define PTSNAP_IMAGE_SYMBOLFILE_H

#include "image/symbols.h"

/* Add the symbols of a copy of /proc/kallsyms.  Returns how many had an address. */
size_t symbolfile_read(FILE *file, struct symbols *symbols);

/* Write them so. */
void symbolfile_write(const struct symbols *symbols, FILE *file);

#endif
