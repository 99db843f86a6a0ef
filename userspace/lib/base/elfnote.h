/* SPDX-License-Identifier: GPL-2.0 */
/* An iterator over the notes of an ELF note segment, which may be cut short. */
#ifndef PTSNAP_BASE_ELFNOTE_H
#define PTSNAP_BASE_ELFNOTE_H

#include "base/bytes.h"

struct note {
	u32 type;
	struct bytes owner;
	struct bytes descriptor; /* as much of it as the segment has */
	bool cut; /* the segment ends inside the descriptor */
};

/* Take the next note from @segment.  Returns false at the segment's end. */
bool note_next(struct bytes *segment, struct note *note);
bool note_is_from(const struct note *note, const char *owner);

#endif
