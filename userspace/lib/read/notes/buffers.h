/* SPDX-License-Identifier: GPL-2.0 */
/* The contents of a stream's buffers, whether DATA notes held them or a dump's memory did. */
#ifndef PTSNAP_READ_NOTES_BUFFERS_H
#define PTSNAP_READ_NOTES_BUFFERS_H

#include "read/notes/notes.h"

/*
 * Read the unrolled @contents of one of @stream's buffers.  @buffer is an enum
 * ptsnap_buffer, and @flags are PTSNAP_DATA_*.  PT is not copied, so it must last as long
 * as the recording.
 */
void buffers_read(struct notes *notes, struct stream *stream, u32 buffer, u32 flags,
		  struct bytes contents);

/*
 * Call patches_add_unseen() as the cause of the crash allows.  All buffers must have been
 * read, and the recording's memory must as yet hold no code from another boot or a file.
 */
void buffers_find_unseen_patches(struct recording *recording);

#endif
