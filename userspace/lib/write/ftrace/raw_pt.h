/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_FTRACE_RAW_PT_H
#define PTSNAP_WRITE_FTRACE_RAW_PT_H

#include <sys/types.h>

#include "recording/recording.h"

/* Each stream that has a trace, whole, as NAME.pt.  Complains on failure. */
bool rawpt_write(const struct recording *recording, const char *directory, mode_t mode);

#endif
