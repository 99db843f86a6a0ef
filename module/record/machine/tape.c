// SPDX-License-Identifier: GPL-2.0
/* Writing a tape, and reading it from its end.  Any context. */
#include "record/machine/tape.h"

/* Append @stretch, of which @bytes are the end. */
void pts_tape_append(struct pts_kept_buffer *tape, const struct pts_stretch *stretch,
		     struct pts_span bytes)
{
	struct pts_stretch copy = *stretch;

	pts_span_keep_newest(&bytes, tape->ring.size - sizeof(copy));
	if (bytes.size < copy.size)
		copy.flags |= PTS_STRETCH_TORN;
	copy.size = bytes.size;
	pts_kept_append(tape, bytes);
	pts_kept_write(tape, &copy, sizeof(copy));
}

/* Take the last stretch off @rest, which is a tape's span.  Returns false if it has none. */
bool pts_tape_take_newest(struct pts_span *rest, struct pts_stretch *stretch,
			  struct pts_span *bytes)
{
	if (rest->size < sizeof(*stretch))
		return false;
	rest->size -= sizeof(*stretch);
	pts_span_read(&(struct pts_span){ rest->ring, rest->start + rest->size, sizeof(*stretch) },
		      stretch);
	if (stretch->size > rest->size) {
		stretch->size = rest->size;
		stretch->flags |= PTS_STRETCH_TORN;
	}
	rest->size -= stretch->size;
	*bytes = (struct pts_span){ rest->ring, rest->start + rest->size, stretch->size };
	return true;
}
