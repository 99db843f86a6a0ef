/* SPDX-License-Identifier: GPL-2.0 */
/* Encoding a stream's flow as PT that lldb decodes correctly. */
#ifndef PTSNAP_WRITE_LLDB_LLDB_TRACE_H
#define PTSNAP_WRITE_LLDB_LLDB_TRACE_H

#include "recording/recording.h"

/* Write the flow of @stream from the PSB at @offset on. */
void lldb_write_trace(struct recording *recording, const struct stream *stream, size_t offset,
		      FILE *file);

#endif
