/* SPDX-License-Identifier: GPL-2.0 */
/* The reader of perf.data files that hold Intel PT. */
#ifndef PTSNAP_READ_PERF_PERF_READ_H
#define PTSNAP_READ_PERF_PERF_READ_H

#include "recording/recording.h"

/* Returns whether a file that starts with these bytes is a perf.data file. */
bool perf_is_data(const void *start, size_t size);

/*
 * If @path is a directory that "perf record --kcore" made, returns the path of the
 * perf.data file in it, which the caller frees.  Else returns NULL.
 */
char *perf_data_in(const char *path);

/* Read the perf.data file that is open as @fd.  Complains and returns false if it has no PT. */
bool perf_read(struct recording *recording, int fd);

#endif
