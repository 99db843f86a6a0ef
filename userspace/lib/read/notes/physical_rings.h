/* SPDX-License-Identifier: GPL-2.0 */
/* The module's notes and buffers, read from a dump of physical memory. */
#ifndef PTSNAP_READ_NOTES_PHYSICAL_RINGS_H
#define PTSNAP_READ_NOTES_PHYSICAL_RINGS_H

#include "read/notes/notes.h"

/*
 * Read the list of notes whose root is at the physical address @root, unless that is 0.
 * Then read every buffer in notes->rings.
 */
void physical_rings_read(struct notes *notes, struct memory *physical, u64 root);

#endif
