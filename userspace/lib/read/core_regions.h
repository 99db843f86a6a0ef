/* SPDX-License-Identifier: GPL-2.0 */
/* A process's regions, from the segments of its core and the files that NT_FILE gives them. */
#ifndef PTSNAP_READ_CORE_REGIONS_H
#define PTSNAP_READ_CORE_REGIONS_H

#include "base/segments.h"
#include "recording/recording.h"

/* Add none unless the core is of a 64-bit process, and lists its files. */
void core_regions_read(struct recording *recording, const struct segments *segments);

#endif
