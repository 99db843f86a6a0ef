/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_EXPORT_SEAMLESS_H
#define PTSNAP_EXPORT_SEAMLESS_H

#include "export/code.h"

/* Write @trace with no PSB but its first, and those that follow a gap in @code. */
void seamless_write(struct bytes trace, const struct code *code, const struct ptsnap_clock *clock,
		    FILE *file);

#endif
