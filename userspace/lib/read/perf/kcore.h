/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_PERF_KCORE_H
#define PTSNAP_READ_PERF_KCORE_H

#include "recording/recording.h"

/* The kernel's code and symbols, if "perf record --kcore" left them in @directory. */
void kcore_read(struct recording *recording, const char *directory);

#endif
