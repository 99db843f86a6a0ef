/* SPDX-License-Identifier: GPL-2.0 */
/* Telling a dump from a raw PT stream or a plain ELF file, without reading it all. */
#ifndef PTSNAP_READ_IS_DUMP_H
#define PTSNAP_READ_IS_DUMP_H

#include "base/bytes.h"

/* Whether a file with this @start is a core of any kind, a vmcore or perf.data. */
bool starts_as_dump(struct bytes start);

/* Whether @fd is a file for input_read().  Any archive is taken to hold a dump. */
bool is_dump(int fd);

/* is_dump() for a path.  Any compressed file or directory is taken for a dump too. */
bool path_is_dump(const char *path);

#endif
