/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_SYSFILE_H
#define PTSNAP_SYSFILE_H

#include "base/base.h"

/* The first line of a small file in /proc or /sys; false if there is none. */
bool sysfile_line(const char *path, char *line, size_t size);

/* The number in such a file, or @fallback. */
long sysfile_number(const char *path, int base, long fallback);

/* Does any line of it match the shell pattern? */
bool sysfile_matches(const char *path, const char *pattern);

#endif
