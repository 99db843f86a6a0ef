/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the kernel's settings from small files in /proc and /sys. */
#ifndef PTSNAP_SYSFILE_H
#define PTSNAP_SYSFILE_H

#include "base/base.h"

#define PMU_PATH "/sys/bus/event_source/devices/intel_pt"

/* Read the first line, without its newline.  If there is none, empty @line and return false. */
bool sysfile_line(const char *path, char *line, size_t size);

/* Returns the number at the start of the file, or else @fallback. */
long sysfile_number(const char *path, int base, long fallback);

/* Whether any line of the file matches the shell @pattern. */
bool sysfile_matches(const char *path, const char *pattern);

#endif
