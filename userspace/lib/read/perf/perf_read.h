/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_PERF_PERF_READ_H
#define PTSNAP_READ_PERF_PERF_READ_H

#include "recording/recording.h"

/* Whether a file that starts so is perf's. */
bool perf_is_data(const void *start, size_t size);

/*
 * The file in @path, if that is a directory that "perf record --kcore" made;
 * else NULL.  The caller frees it.
 */
char *perf_data_in(const char *path);

/* Read the perf.data file that is open as @fd.  Complains and returns false if it has no PT. */
bool perf_read(struct recording *recording, int fd);

#endif
