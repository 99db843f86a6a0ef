/* SPDX-License-Identifier: GPL-2.0 */
/* The names of generated code, from the file perf-PID.map that JIT compilers write for perf. */
#ifndef PTSNAP_READ_PERF_MAP_H
#define PTSNAP_READ_PERF_MAP_H

#include "recording/recording.h"

/*
 * Give each process the map that lies beside the dump.  @path, unless it is NULL, takes the place
 * of that for the process that its name gives, or else for the first stream's.  Complains and
 * returns false if @path cannot be used.
 */
bool perf_map_load(struct recording *recording, const char *path);

#endif
