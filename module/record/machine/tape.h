/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A tape holds copies of stretches, each followed by its struct pts_stretch.  It is a kept buffer,
 * so new ones overwrite the oldest.  Its bytes are not filtered yet: they never go into a note.
 */
#ifndef PTSNAP_RECORD_MACHINE_TAPE_H
#define PTSNAP_RECORD_MACHINE_TAPE_H

#include "record/kept.h"
#include "record/machine/stretch.h"

void pts_tape_append(struct pts_kept_buffer *tape, const struct pts_stretch *stretch,
		     struct pts_span bytes);
bool pts_tape_take_newest(struct pts_span *rest, struct pts_stretch *stretch,
			  struct pts_span *bytes);

static inline void pts_tape_erase(struct pts_kept_buffer *tape)
{
	tape->span = (struct pts_span){ &tape->ring };
}

#endif
