/* SPDX-License-Identifier: GPL-2.0 */
/* Raw PT streams, as files for any other decoder. */
#ifndef PTSNAP_WRITE_FTRACE_RAW_PT_H
#define PTSNAP_WRITE_FTRACE_RAW_PT_H

#include "base/output.h"
#include "recording/recording.h"

/* Write each stream that has a trace as NAME.pt.  Complains and returns false on failure. */
bool raw_pt_write(const struct recording *recording, struct output *output);

#endif
