/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_LLDB_LLDB_PT_FIXUP_H
#define PTSNAP_WRITE_LLDB_LLDB_PT_FIXUP_H

#include "write/common/executed_code.h"

/* Write @trace with no PSB but its first, and those that follow a gap in @code. */
void lldb_write_trace(struct bytes trace, const struct code *code, const struct ptsnap_clock *clock,
		      FILE *file);

#endif
