/* SPDX-License-Identifier: GPL-2.0 */
/* The registers and signal that the kernel saves in a core's or vmcore's own notes. */
#ifndef PTSNAP_READ_NOTES_PRSTATUS_H
#define PTSNAP_READ_NOTES_PRSTATUS_H

#include "recording/recording.h"

/* Add a thread's state from the descriptor of an NT_PRSTATUS note.  @cpu is -1 in a core. */
void prstatus_read(struct recording *recording, struct bytes descriptor, int cpu);

/* The same for a CPU of a @arch other than x86-64.  Set recording->frame_chain first. */
void prstatus_read_other(struct recording *recording, const struct arch *arch,
			 struct bytes descriptor, int cpu);

/* Read all the NT_PRSTATUS and NT_SIGINFO notes in a core's note segment. */
void prstatus_read_all(struct recording *recording, struct bytes segment);

#endif
