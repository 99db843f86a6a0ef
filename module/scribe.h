/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_SCRIBE_H
#define PTSNAP_SCRIBE_H

#include <linux/ptsnap.h>
#include <linux/sizes.h>

#include "region.h"

struct pts_note;

/**
 * struct pts_scribe - a writer of notes into the reserved region
 * @region: whose used field says where the next note goes
 * @start: offset of the note that is open
 * @position: of the next byte of its payload
 * @end: of its payload
 * @crc: its checksum so far
 */
struct pts_scribe {
	struct pts_region *region;
	size_t start;
	size_t position;
	size_t end;
	u32 crc;
};

size_t pts_scribe_room(const struct pts_scribe *scribe, size_t size);
bool pts_scribe_begin(struct pts_scribe *scribe, u32 type, struct ptsnap_note *fixed, size_t size,
		      size_t payload_size);
void pts_scribe_put(struct pts_scribe *scribe, const void *data, size_t size);
void pts_scribe_end(struct pts_scribe *scribe);
bool pts_scribe_note(struct pts_scribe *scribe, u32 type, struct ptsnap_note *fixed, size_t size,
		     const void *payload, size_t payload_size);
bool pts_scribe_copy(struct pts_scribe *scribe, const struct pts_note *note);

#endif
