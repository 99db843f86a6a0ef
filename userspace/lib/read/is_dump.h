/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_IS_DUMP_H
#define PTSNAP_READ_IS_DUMP_H

#include "base/base.h"

/* Is this for input_read(), rather than a raw stream or a plain ELF file? */
bool is_dump(int fd);

/* The same, taking any compressed file for one. */
bool path_is_dump(const char *path);

#endif
