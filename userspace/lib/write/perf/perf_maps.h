/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_PERF_PERF_MAPS_H
#define PTSNAP_WRITE_PERF_PERF_MAPS_H

#include "write/common/code_elf.h"
#include "write/perf/perf_writer.h"

/* A process's mappings, and over them the pages of @loose, which perf will find at @path. */
void perfmaps_write(struct perfdata *data, const struct space *space, const struct codefile *loose,
		    const char *path);

#endif
