/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_NOTES_PRSTATUS_H
#define PTSNAP_READ_NOTES_PRSTATUS_H

#include "recording/recording.h"

/* Take the descriptor of an NT_PRSTATUS note.  @cpu is -1 in a process's core. */
void prstatus_read(struct recording *recording, struct bytes descriptor, int cpu);

/* Take what the kernel says of the threads in a core's note segment. */
void prstatus_read_all(struct recording *recording, struct bytes segment);

#endif
