/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A bounds-checked cursor over untrusted bytes.  A parser takes from its front.  Asking
 * for more than there is gives what is left, so no length from a dump can overrun it.
 */
#ifndef PTSNAP_BASE_BYTES_H
#define PTSNAP_BASE_BYTES_H

#include "base/base.h"

/* The bytes are borrowed: this structure never owns them. */
struct bytes {
	const u8 *data;
	size_t size;
};

/* Remove and return the first @size bytes, or all if there are fewer. */
static inline struct bytes bytes_take(struct bytes *from, u64 size)
{
	struct bytes taken = { from->data, min_u64(size, from->size) };

	if (taken.size) {
		from->data += taken.size;
		from->size -= taken.size;
	}
	return taken;
}

/* The @size bytes at @offset, or as many of them as @from has. */
static inline struct bytes bytes_slice(struct bytes from, u64 offset, u64 size)
{
	bytes_take(&from, offset);
	return bytes_take(&from, size);
}

/* Take @size bytes into @out.  If there are fewer, zero the rest and fail. */
static inline bool bytes_read(struct bytes *from, void *out, size_t size)
{
	struct bytes taken = bytes_take(from, size);

	memset(out, 0, size);
	if (taken.size)
		memcpy(out, taken.data, taken.size);
	return taken.size == size;
}

/* Take a little-endian number of @size bytes, at most eight.  Missing bytes read as zero. */
static inline u64 bytes_take_number(struct bytes *from, size_t size)
{
	u64 number = 0;

	bytes_read(from, &number, size);
	return number;
}

/* The same for the number at @offset. */
static inline u64 bytes_number_at(struct bytes bytes, size_t offset, size_t size)
{
	bytes_take(&bytes, offset);
	return bytes_take_number(&bytes, size);
}

static inline bool bytes_are_zero(struct bytes bytes)
{
	return !bytes.size ||
	       (!bytes.data[0] && !memcmp(bytes.data, bytes.data + 1, bytes.size - 1));
}

/* The bytes of @text, without its NUL.  They are empty if @text is NULL. */
static inline struct bytes bytes_of_text(const char *text)
{
	return (struct bytes){ (const u8 *)text, text ? strlen(text) : 0 };
}

#define BYTES_OF(object) ((struct bytes){ (const u8 *)&(object), sizeof(object) })

#endif
