/* SPDX-License-Identifier: GPL-2.0 */
/* Rewriting PT so that perf decodes it rightly after a gap. */
#ifndef PTSNAP_WRITE_PERF_PERF_PT_FIXUP_H
#define PTSNAP_WRITE_PERF_PERF_PT_FIXUP_H

#include <stdio.h>

#include "base/bytes.h"

/* Write @trace, adding after each gap a FUP with the address at which it resumes. */
void perf_write_trace(struct bytes trace, FILE *file);

#endif
