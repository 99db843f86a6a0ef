// SPDX-License-Identifier: GPL-2.0
/* Turning the structures of <linux/ptsnap.h> into ELF notes. */
#include <linux/crc32.h>
#include <linux/crc32poly.h>
#include <linux/slab.h>

#include "note.h"

#define CRC_SIZE sizeof_field(struct ptsnap_note, crc)

/* Continue zlib's CRC-32.  Not for NMIs: the library may use the FPU. */
u32 pts_crc32(u32 crc, const void *data, size_t size)
{
	return ~crc32_le(~crc, data, size);
}

/* The same, slowly, in any context.  It only ever sees a note's structure. */
static u32 crc32_anywhere(const u8 *data, size_t size)
{
	u32 crc = ~0U;
	int bit;

	while (size--) {
		crc ^= *data++;
		for (bit = 0; bit < BITS_PER_BYTE; bit++)
			crc = (crc >> 1) ^ (crc & 1 ? CRC32_POLY_LE : 0);
	}
	return ~crc;
}

static void put_header(void *out, u32 type, struct ptsnap_note *fixed, size_t size,
		       size_t payload_size)
{
	const struct elf64_note header = {
		.n_namesz = sizeof(PTSNAP_NOTE_OWNER),
		.n_descsz = size + payload_size,
		.n_type = type,
	};

	fixed->version = PTSNAP_NOTE_VERSION;
	fixed->size = size;
	memcpy(out, &header, sizeof(header));
	strscpy_pad(out + sizeof(header), PTSNAP_NOTE_OWNER, PTS_NOTE_HEAD - sizeof(header));
	memcpy(out + PTS_NOTE_HEAD, fixed, size);
}

/*
 * Write all of a note but its payload to @out.  Returns the checksum so far,
 * to be continued over the payload and given to pts_note_seal().
 */
u32 pts_note_begin(void *out, u32 type, struct ptsnap_note *fixed, size_t size, size_t payload_size)
{
	put_header(out, type, fixed, size, payload_size);
	return pts_crc32(0, out + PTS_NOTE_HEAD + CRC_SIZE, size - CRC_SIZE);
}

void pts_note_seal(void *out, u32 crc)
{
	memcpy(out + PTS_NOTE_HEAD, &crc, CRC_SIZE);
}

/* Write, or rewrite, a note that has no payload.  Any context. */
void pts_note_format(void *out, u32 type, struct ptsnap_note *fixed, size_t size)
{
	put_header(out, type, fixed, size, 0);
	pts_note_seal(out, crc32_anywhere(out + PTS_NOTE_HEAD + CRC_SIZE, size - CRC_SIZE));
}

/* Append a new note to @notes.  May sleep; returns NULL if out of memory. */
struct pts_note *pts_note_add(struct list_head *notes, u32 type, struct ptsnap_note *fixed,
			      size_t size, const void *payload, size_t payload_size)
{
	size_t total = pts_note_size(size + payload_size);
	struct pts_note *note;
	u32 crc;

	note = kzalloc(struct_size(note, bytes, total), GFP_KERNEL | __GFP_NOWARN);
	if (!note)
		return NULL;
	note->size = total;
	crc = pts_note_begin(note->bytes, type, fixed, size, payload_size);
	if (payload_size) {
		memcpy(note->bytes + PTS_NOTE_HEAD + size, payload, payload_size);
		crc = pts_crc32(crc, payload, payload_size);
	}
	pts_note_seal(note->bytes, crc);
	list_add_tail(&note->list, notes);
	return note;
}

/*
 * A makedumpfile older than its kernel drops slab pages that are in use, so the
 * notes that a kernel's trace depends on get pages of their own, if there are
 * any.  Not once it is published.  May sleep; returns where @note now is.
 */
struct pts_note *pts_note_harden(struct pts_note *note)
{
	struct pts_note *copy;

	if (!note || note->own_pages)
		return note;
	copy = alloc_pages_exact(struct_size(note, bytes, note->size),
				 GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN);
	if (!copy)
		return note;
	copy->size = note->size;
	copy->own_pages = true;
	memcpy(copy->bytes, note->bytes, note->size);
	list_replace(&note->list, &copy->list);
	kfree(note);
	return copy;
}

void pts_notes_harden(struct list_head *notes)
{
	struct pts_note *note, *next;

	list_for_each_entry_safe(note, next, notes, list)
		pts_note_harden(note);
}

size_t pts_notes_size(const struct list_head *notes)
{
	const struct pts_note *note;
	size_t size = 0;

	list_for_each_entry(note, notes, list)
		size += note->size;
	return size;
}

void pts_notes_free(struct list_head *notes)
{
	struct pts_note *note, *next;

	list_for_each_entry_safe(note, next, notes, list) {
		if (note->own_pages)
			free_pages_exact(note, struct_size(note, bytes, note->size));
		else
			kfree(note);
	}
	INIT_LIST_HEAD(notes);
}
