/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_INPUT_RINGS_H
#define PTSNAP_INPUT_RINGS_H

#include "input/notes.h"

/* Follow the ring of notes from @root, if any, and read the buffers that they place. */
void rings_read(struct notes *notes, struct memory *physical, u64 root);

#endif
