/* SPDX-License-Identifier: GPL-2.0 */
/* An address space as perf's MMAP2 records. */
#ifndef PTSNAP_WRITE_PERF_PERF_MAPS_H
#define PTSNAP_WRITE_PERF_PERF_MAPS_H

#include "write/common/code_elf.h"
#include "write/perf/perf_writer.h"

/* Write the mappings of @space, and over them the pages of @fileless, the file at @path. */
void perf_maps_write(struct perf_writer *writer, const struct space *space,
		     const struct code_elf *fileless, const char *path);

#endif
