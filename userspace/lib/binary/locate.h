/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BINARY_LOCATE_H
#define PTSNAP_BINARY_LOCATE_H

#include "binary/binary.h"

/* Whether its contents are at hand; if not, it has a problem. */
bool binary_load(const struct binaries *binaries, struct binary *binary);

/* Of one that is loaded.  This also finds its debug file. */
const struct symbols *binary_symbols(const struct binaries *binaries, struct binary *binary);

/* Have the file at @path considered before all others.  NULL if it is not an ELF file. */
struct binary *binaries_offer(struct binaries *binaries, const char *path);

/* The same for --elf's FILE or FILE:BASE.  Complains on failure. */
bool binaries_give(struct binaries *binaries, const char *argument);

#endif
