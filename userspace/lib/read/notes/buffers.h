/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_NOTES_BUFFERS_H
#define PTSNAP_READ_NOTES_BUFFERS_H

#include "read/notes/notes.h"

/*
 * Take the unrolled contents of one of a stream's buffers, an enum
 * ptsnap_buffer with PTSNAP_DATA_* @flags.  PT is not copied.
 */
void buffer_read(struct notes *notes, struct stream *stream, u32 buffer, u32 flags,
		 struct bytes contents);

/* Once all are read, and while the recording's memory has only the crashed kernel's own code. */
void buffers_find_unseen_patches(struct recording *recording);

#endif
