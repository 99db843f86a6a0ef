/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Appending notes to reserved memory.  A note is written by one call, or by a begin,
 * any number of puts and an end.
 */
#ifndef PTSNAP_CRASH_RESERVED_WRITER_H
#define PTSNAP_CRASH_RESERVED_WRITER_H

#include <linux/ptsnap.h>
#include <linux/sizes.h>

#include "crash/reserved.h"

struct pts_note;

/**
 * struct pts_reserved_writer - a writer of notes into reserved memory
 * @reserved: the memory, whose count of used bytes says where the next note goes
 * @start: offset of the note that is being written
 * @position: offset of the next byte of its payload
 * @end: offset of the end of its payload
 * @crc: its checksum so far
 */
struct pts_reserved_writer {
	struct pts_reserved *reserved;
	size_t start;
	size_t position;
	size_t end;
	u32 crc;
};

size_t pts_reserved_writer_room(const struct pts_reserved_writer *writer, size_t size);
bool pts_reserved_writer_begin(struct pts_reserved_writer *writer, u32 type,
			       struct ptsnap_note *fixed, size_t size, size_t payload_size);
void pts_reserved_writer_put(struct pts_reserved_writer *writer, const void *data, size_t size);
void pts_reserved_writer_end(struct pts_reserved_writer *writer);
bool pts_reserved_writer_note(struct pts_reserved_writer *writer, u32 type,
			      struct ptsnap_note *fixed, size_t size, const void *payload,
			      size_t payload_size);
bool pts_reserved_writer_copy(struct pts_reserved_writer *writer, const struct pts_note *note);

#endif
