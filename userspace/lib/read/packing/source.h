/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A source is a sequence of bytes that is read once, from start to end: a file, a pipe, or
 * what another source holds in packed form.  Sources stack, so a compressed core in a
 * compressed archive is unpacked in one pass, and only the core takes room on the disk.
 */
#ifndef PTSNAP_READ_PACKING_SOURCE_H
#define PTSNAP_READ_PACKING_SOURCE_H

#include "base/alloc.h"

#define SOURCE_BUFFER_SIZE (1 << 17)
#define SOURCE_MAX_DEPTH 16

/* A file's kind is told from this much of its start. */
#define SOURCE_START_SIZE (2 * PAGE_BYTES)

/* How much one input has unpacked to.  Its sources share this, and all end once it is too much. */
struct growth {
	u64 file_size; /* 0 for a pipe */
	u64 made[SOURCE_MAX_DEPTH + 1]; /* bytes given by the sources at each depth */
	u64 stored; /* bytes copied to the disk, less the holes */
};

/* Each kind of source embeds this at the start of a structure of its own. */
struct source {
	/* Give up to @size more bytes.  Returns 0 only at the end, or with @problem set. */
	size_t (*fill)(struct source *source, u8 *buffer, size_t size);
	/* Optional: pass the zeros that come next, if they are not stored, and count them. */
	u64 (*skip_hole)(struct source *source);
	void (*release)(struct source *source); /* optional */
	struct source *from; /* what this one unpacks, or NULL */
	struct growth *growth;
	u32 depth; /* how many sources it is inside */
	int fd; /* a file that has just these bytes and can seek, or -1 */
	bool is_plain; /* it is not compressed, though it starts like a file that is */
	bool has_ended;
	char *problem; /* why it ended early, and what would help; or NULL */
	bool problem_is_told; /* the user has had that message */
	u64 length; /* how many bytes it has given */
	struct bytes ready; /* those that are not yet taken.  Take them with bytes_take(). */
	u8 buffer[SOURCE_BUFFER_SIZE];
};

/* A source that reads @fd, which stays the caller's.  @growth must be zeroed, and outlast it. */
struct source *source_of_fd(int fd, struct growth *growth);

/* For the kinds of source: allocate a structure of @size that unpacks @from. */
void *source_create(size_t size, struct source *from,
		    size_t (*fill)(struct source *source, u8 *buffer, size_t size));

/* This leaves source->from open. */
void source_close(struct source *source);

/* Returns source->ready, with at least @size bytes unless it ends before that. */
struct bytes source_peek(struct source *source, size_t size);

/* Count @size more bytes as unpacked.  If that is too many, end @source and return false. */
bool source_charge(struct source *source, u64 size);

/* Read to the end, so that any checksum there is checked. */
void source_drain(struct source *source);

/*
 * Copy the rest to a temporary file, in which pages of zeros are holes, and return its
 * descriptor.  Returns -1 and sets errno if the copy cannot be written.
 */
int source_copy(struct source *source);

/* The message for when that fails.  It takes scratch_directory(). */
#define SOURCE_NO_ROOM "cannot copy it to %s: %m; set TMPDIR to a place with room"

/* End @source, because its data is damaged in the way that @reason gives; or with any message. */
void source_fail(struct source *source, const char *reason);
void source_refuse(struct source *source, const char *format, ...) PRINTF_LIKE(2);

/* Returns the message on why @source ended early, unless it was returned before; or NULL. */
const char *source_take_problem(struct source *source);

/* Whether @start has the bytes of the string literal @magic at @offset. */
#define HAS_MAGIC(start, offset, magic) source_has(start, offset, MAGIC(magic))
#define MAGIC(text) ((struct bytes){ (const u8 *)(text), sizeof(text) - 1 })

static inline bool source_has(struct bytes start, size_t offset, struct bytes magic)
{
	start = bytes_slice(start, offset, magic.size);
	return start.size && start.size == magic.size &&
	       !memcmp(start.data, magic.data, magic.size);
}

#endif
