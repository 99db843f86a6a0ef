/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_EXPORT_PERFTRACE_H
#define PTSNAP_EXPORT_PERFTRACE_H

#include <stdio.h>

#include "base/bytes.h"

/* Write @trace, with the address at which it goes on after each gap. */
void perftrace_write(struct bytes trace, FILE *file);

#endif
