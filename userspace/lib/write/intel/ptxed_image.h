/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The code that ptxed decodes with: the files that the user names, of which a later covers an
 * earlier, and beneath them the code that a dump leads to.
 */
#ifndef PTSNAP_WRITE_INTEL_PTXED_IMAGE_H
#define PTSNAP_WRITE_INTEL_PTXED_IMAGE_H

#include <intel-pt.h>

#include "decode/position.h"

/* A dump's code depends on the time and the task, which libipt's events keep up to date here. */
struct dump_code {
	struct position position;
	struct bytes trace; /* what is decoded: the stream's trace, or a raw one */
	size_t sample; /* the index of the stream's next sample */
	bool in_system_call;
};

struct ptxed_image {
	struct pt_image *image;
	struct pt_image_section_cache *files;
	struct dump_code dump; /* dump.position.image is NULL if there is no dump */
};

void ptxed_image_init(struct ptxed_image *code);
void ptxed_image_release(struct ptxed_image *code);

/* Add @size bytes of a file, or all the rest, at @address.  Complains and fails if it cannot. */
bool ptxed_image_add_raw(struct ptxed_image *code, const char *path, u64 offset, u64 size,
			 u64 address);
/*
 * Add an ELF file's segments, with the lowest at @base unless that is 0, and list them on @log
 * unless that is NULL.  Complains and returns false on failure.
 */
bool ptxed_image_add_elf(struct ptxed_image *code, const char *path, u64 base, FILE *log);

/* Add the code that @stream ran, for decoding @trace.  The arguments must outlast @code. */
void ptxed_image_set_dump(struct ptxed_image *code, struct recording *recording,
			  const struct stream *stream, struct bytes trace);

/*
 * Update @dump for @event, which libipt reported at @offset in the trace.  Between events,
 * give the decoder's time to position_advance().
 */
void dump_code_update(struct dump_code *dump, const struct pt_event *event, size_t offset);

/* Read the code that libipt found in @section, or in the dump if 0.  Returns how many bytes. */
size_t ptxed_image_read(struct ptxed_image *code, int section, u64 address, u8 *buffer,
			size_t size);

/* Why the last read found nothing, and what to do. */
const char *ptxed_image_problem(const struct ptxed_image *code);

#endif
