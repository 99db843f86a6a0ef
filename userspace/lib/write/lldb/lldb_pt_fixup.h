/* SPDX-License-Identifier: GPL-2.0 */
/* Rewriting PT to work around faults in lldb's decoding. */
#ifndef PTSNAP_WRITE_LLDB_LLDB_PT_FIXUP_H
#define PTSNAP_WRITE_LLDB_LLDB_PT_FIXUP_H

#include "write/common/executed_code.h"

/* Write @trace without its PSBs, except the first and those that follow a gap. */
void lldb_write_trace(struct bytes trace, const struct executed_code *code,
		      const struct ptsnap_clock *clock, FILE *file);

#endif
