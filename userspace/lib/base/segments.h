/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The program headers of a little-endian ELF file, and its segments read as memory.
 *
 * Dumps are not left to libelf.  Size limits and full disks cut many of them short,
 * which loses the true number of segments, and a flattened vmcore is no plain file.
 */
#ifndef PTSNAP_BASE_SEGMENTS_H
#define PTSNAP_BASE_SEGMENTS_H

#include <elf.h>

#include "base/memory.h"
#include "base/spans.h"

/* Program headers in the file's order.  Those of a 32-bit file are widened. */
struct segments {
	ARRAY(Elf64_Phdr) all;
};

/* Read @size bytes at @offset of @file.  Returns false unless all of them are there. */
typedef bool (*read_at_fn)(const void *file, u64 offset, void *buffer, size_t size);

/*
 * Read as many program headers as @file still has, up to @limit; none if it is not
 * an ELF file.  The caller frees the result's all.items.
 */
struct segments segments_read(read_at_fn read, const void *file, u64 limit);

/* segments_read() for the plain file @fd. */
struct segments segments_read_fd(int fd);

/* Memory whose bytes lie in pieces in one file.  A read may run from one piece into the next. */
struct segment_memory {
	struct memory memory;
	struct spans spans; /* by address; the creator adds them and calls spans_finish() */
	struct memory *fallback; /* read where no span is, and destroyed with this; or NULL */
	struct bytes map;
	int fd;
};

/* Create it, with no spans, on a mapped file.  @map must outlast it. */
struct segment_memory *segment_memory_of_map(struct bytes map);

/* Create it, with no spans, on @fd, which memory.destroy() closes. */
struct segment_memory *segment_memory_of_fd(int fd);

#endif
