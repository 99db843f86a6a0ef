// SPDX-License-Identifier: GPL-2.0
/*
 * Writing notes into reserved memory, at a panic.  Each is flushed as it ends, so a
 * reset at any moment leaves whole notes and at most one that fails its checksum.
 *
 * Any context, but one writer at a time.  The crash may have corrupted any pointer, so
 * payloads are read with fault checks.
 */
#include <linux/uaccess.h>

#include "crash/reserved_writer.h"
#include "notes/note.h"

/* Data is checksummed here, because reserved memory may be uncached and slow to read back. */
static u8 bounce[SZ_1K];

static_assert(PTS_NOTE_HEAD + sizeof(struct ptsnap_symbols) <= sizeof(bounce));

/* Returns the size of the largest payload that still fits after a structure of @size bytes. */
size_t pts_reserved_writer_room(const struct pts_reserved_writer *writer, size_t size)
{
	size_t left = writer->reserved->size - writer->reserved->used;

	return left - min(left, pts_note_size(size));
}

/*
 * Start a note whose payload will have @payload_size bytes.  Returns false, having
 * written nothing, if the note does not fit.
 */
bool pts_reserved_writer_begin(struct pts_reserved_writer *writer, u32 type,
			       struct ptsnap_note *fixed, size_t size, size_t payload_size)
{
	struct pts_reserved *reserved = writer->reserved;

	if (pts_note_size(size + payload_size) > reserved->size - reserved->used)
		return false;
	writer->crc = pts_note_begin(bounce, type, fixed, size, payload_size);
	writer->start = reserved->used;
	writer->position = reserved->used + PTS_NOTE_HEAD + size;
	writer->end = writer->position + payload_size;
	reserved->used = ALIGN(writer->end, 4);
	memcpy(reserved->base + writer->start, bounce, PTS_NOTE_HEAD + size);
	return true;
}

/* Append to the payload.  Bytes that cannot be read become zeros, and fail the checksum. */
void pts_reserved_writer_put(struct pts_reserved_writer *writer, const void *data, size_t size)
{
	size_t chunk;

	for (size = min(size, writer->end - writer->position); size; size -= chunk) {
		chunk = min(size, sizeof(bounce));
		if (copy_from_kernel_nofault(bounce, data, chunk))
			memset(bounce, 0, chunk);
		else
			writer->crc = pts_note_crc32_nmi_safe(writer->crc, bounce, chunk);
		memcpy(writer->reserved->base + writer->position, bounce, chunk);
		writer->position += chunk;
		data += chunk;
	}
}

/* Pad the note, store its checksum and flush it to RAM. */
void pts_reserved_writer_end(struct pts_reserved_writer *writer)
{
	struct pts_reserved *reserved = writer->reserved;

	memset(reserved->base + writer->position, 0, reserved->used - writer->position);
	pts_note_seal(reserved->base + writer->start, writer->crc);
	pts_reserved_flush(reserved, writer->start, reserved->used - writer->start);
}

/* Write a whole note.  Returns false, having written nothing, if it does not fit. */
bool pts_reserved_writer_note(struct pts_reserved_writer *writer, u32 type,
			      struct ptsnap_note *fixed, size_t size, const void *payload,
			      size_t payload_size)
{
	if (!pts_reserved_writer_begin(writer, type, fixed, size, payload_size))
		return false;
	pts_reserved_writer_put(writer, payload, payload_size);
	pts_reserved_writer_end(writer);
	return true;
}

/*
 * Copy a finished @note with the checksum that it has, which shows whether the crash
 * damaged it.  Returns false if it does not fit or cannot be read.
 */
bool pts_reserved_writer_copy(struct pts_reserved_writer *writer, const struct pts_note *note)
{
	struct pts_reserved *reserved = writer->reserved;

	if (note->size > reserved->size - reserved->used ||
	    copy_from_kernel_nofault(reserved->base + reserved->used, note->bytes, note->size))
		return false;
	pts_reserved_flush(reserved, reserved->used, note->size);
	reserved->used += note->size;
	return true;
}
