/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_PERF_PERF_PT_FIXUP_H
#define PTSNAP_WRITE_PERF_PERF_PT_FIXUP_H

#include <stdio.h>

#include "base/bytes.h"

/* Write @trace, with the address at which it goes on after each gap. */
void perftrace_write(struct bytes trace, FILE *file);

#endif
