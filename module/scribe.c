// SPDX-License-Identifier: GPL-2.0
/*
 * Writing notes into the reserved region, at a panic.  Each is flushed as it ends,
 * so a reset at any moment leaves whole notes and at most one that fails its
 * checksum.  Any context; no source is trusted to be mapped.
 */
#include <linux/uaccess.h>

#include "note.h"
#include "scribe.h"

/* The region may be uncached, and is slow to read back for a checksum. */
static u8 bounce[SZ_1K];

static_assert(PTS_NOTE_HEAD + sizeof(struct ptsnap_symbols) <= sizeof(bounce));

/* How large a payload still fits after a structure of @size. */
size_t pts_scribe_room(const struct pts_scribe *scribe, size_t size)
{
	size_t left = scribe->region->size - scribe->region->used;

	return left - min(left, pts_note_size(size));
}

/* Returns false, having written nothing, if the note does not fit. */
bool pts_scribe_begin(struct pts_scribe *scribe, u32 type, struct ptsnap_note *fixed, size_t size,
		      size_t payload_size)
{
	struct pts_region *region = scribe->region;

	if (pts_note_size(size + payload_size) > region->size - region->used)
		return false;
	scribe->crc = pts_note_begin(bounce, type, fixed, size, payload_size);
	scribe->start = region->used;
	scribe->position = region->used + PTS_NOTE_HEAD + size;
	scribe->end = scribe->position + payload_size;
	region->used = ALIGN(scribe->end, 4);
	memcpy(region->base + scribe->start, bounce, PTS_NOTE_HEAD + size);
	return true;
}

/* Add to the payload.  Whatever cannot be read spoils the note's checksum. */
void pts_scribe_put(struct pts_scribe *scribe, const void *data, size_t size)
{
	size_t piece;

	for (size = min(size, scribe->end - scribe->position); size; size -= piece) {
		piece = min(size, sizeof(bounce));
		if (copy_from_kernel_nofault(bounce, data, piece))
			memset(bounce, 0, piece);
		else
			scribe->crc = pts_crc32_anywhere(scribe->crc, bounce, piece);
		memcpy(scribe->region->base + scribe->position, bounce, piece);
		scribe->position += piece;
		data += piece;
	}
}

void pts_scribe_end(struct pts_scribe *scribe)
{
	struct pts_region *region = scribe->region;

	memset(region->base + scribe->position, 0, region->used - scribe->position);
	pts_note_seal(region->base + scribe->start, scribe->crc);
	pts_region_flush(region, scribe->start, region->used - scribe->start);
}

bool pts_scribe_note(struct pts_scribe *scribe, u32 type, struct ptsnap_note *fixed, size_t size,
		     const void *payload, size_t payload_size)
{
	if (!pts_scribe_begin(scribe, type, fixed, size, payload_size))
		return false;
	pts_scribe_put(scribe, payload, payload_size);
	pts_scribe_end(scribe);
	return true;
}

/* One that is already made keeps its checksum, which shows if the crash damaged it. */
bool pts_scribe_copy(struct pts_scribe *scribe, const struct pts_note *note)
{
	struct pts_region *region = scribe->region;

	if (note->size > region->size - region->used ||
	    copy_from_kernel_nofault(region->base + region->used, note->bytes, note->size))
		return false;
	pts_region_flush(region, region->used, note->size);
	region->used += note->size;
	return true;
}
