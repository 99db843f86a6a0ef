/* SPDX-License-Identifier: GPL-2.0 */
/* Telling a dump from a raw PT stream or a plain ELF file, without reading it all. */
#ifndef PTSNAP_READ_IS_DUMP_H
#define PTSNAP_READ_IS_DUMP_H

#include "base/base.h"

/* Whether @fd is a file for input_read(). */
bool is_dump(int fd);

/* is_dump() for a path.  Any compressed file is taken for a dump. */
bool path_is_dump(const char *path);

#endif
