/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_OUTPUT_RAWPT_H
#define PTSNAP_OUTPUT_RAWPT_H

#include <sys/types.h>

#include "recording.h"

/* Each stream that has a trace, whole, as NAME.pt.  Complains on failure. */
bool rawpt_write(const struct recording *recording, const char *directory, mode_t mode);

#endif
