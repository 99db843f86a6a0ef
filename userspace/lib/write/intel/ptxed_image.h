/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_INTEL_PTXED_IMAGE_H
#define PTSNAP_WRITE_INTEL_PTXED_IMAGE_H

#include <intel-pt.h>

#include "write/intel/ptxed_time.h"

/* The code for ptxed: files, of which a later covers an earlier, over a dump. */
struct loader {
	struct pt_image *image;
	struct pt_image_section_cache *files;
	struct follower dump; /* its position has no image if there is none */
};

void loader_init(struct loader *loader);
void loader_release(struct loader *loader);

/* Both complain on failure.  A @size past the end of the file means all of it. */
bool loader_add_raw(struct loader *loader, const char *path, u64 offset, u64 size, u64 address);
/* The lowest segment goes to @base, unless that is 0.  Each is listed on @log, if any. */
bool loader_add_elf(struct loader *loader, const char *path, u64 base, FILE *log);

/* The code that @stream ran, for decoding @trace.  All must outlast @loader. */
void loader_set_dump(struct loader *loader, struct recording *recording,
		     const struct stream *stream, struct bytes trace);

/* Read again what libipt found in @section.  Returns how many bytes there are. */
size_t loader_read(struct loader *loader, int section, u64 address, u8 *buffer, size_t size);

/* Why the last read found nothing, and what to do. */
const char *loader_problem(const struct loader *loader);

#endif
