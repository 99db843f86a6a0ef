/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Kept traces: the copies that the module made at a fault, an exit, an oops or a stall.
 * Each is joined to the front of its stream.
 */
#ifndef PTSNAP_READ_NOTES_KEPT_H
#define PTSNAP_READ_NOTES_KEPT_H

#include "recording/recording.h"

/* One copy.  A buffer's bytes are in the input's map, or in its @storage. */
struct kept_copy {
	struct ptsnap_kept info;
	struct bytes buffers[PTSNAP_KEPT_BUFFERS];
	bool trace_wrapped;
	u8 *storage[PTSNAP_KEPT_BUFFERS];
};

struct kept_copies {
	ARRAY(struct kept_copy *) all;
	struct table by_id;
};

void kept_add(struct kept_copies *copies, const struct ptsnap_kept *info);

/* Returns the copy with @id, or NULL if there is none or it is unused. */
struct kept_copy *kept_find(const struct kept_copies *copies, u64 id);

/* Join the copies to their streams, which have their own buffers by now, and release @copies. */
void kept_finish(struct kept_copies *copies, struct recording *recording);

#endif
