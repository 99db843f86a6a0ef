/* SPDX-License-Identifier: GPL-2.0 */
/* What a thread's trace lacks, if the module filtered it out of the CPUs' traces. */
#ifndef PTSNAP_READ_NOTES_FILTERED_H
#define PTSNAP_READ_NOTES_FILTERED_H

#include "recording/recording.h"

/* Call this once the saved registers are read, and the kept traces are joined. */
void filtered_finish(struct recording *recording);

#endif
