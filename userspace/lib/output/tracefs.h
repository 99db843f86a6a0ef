/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_OUTPUT_TRACEFS_H
#define PTSNAP_OUTPUT_TRACEFS_H

#include "recording.h"

/* Write ftrace's buffers and tables to a folder that is laid out as tracefs.  Complains on failure. */
bool tracefs_export(struct recording *recording, const char *directory);

#endif
