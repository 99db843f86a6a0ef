/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BASE_ELFNOTE_H
#define PTSNAP_BASE_ELFNOTE_H

#include "base/bytes.h"

/* One ELF note. */
struct note {
	u32 type;
	struct bytes owner;
	struct bytes descriptor; /* as much of it as there is */
	bool cut;
};

/* Take the next note from @segment.  Returns false at its end. */
bool note_next(struct bytes *segment, struct note *note);
bool note_is_from(const struct note *note, const char *owner);

#endif
