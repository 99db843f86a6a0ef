/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_NOTES_PHYSICAL_RINGS_H
#define PTSNAP_READ_NOTES_PHYSICAL_RINGS_H

#include "read/notes/notes.h"

/* Follow the ring of notes from @root, if any, and read the buffers that they place. */
void rings_read(struct notes *notes, struct memory *physical, u64 root);

#endif
