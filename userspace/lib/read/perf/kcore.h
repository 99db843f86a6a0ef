/* SPDX-License-Identifier: GPL-2.0 */
/* The copy of the kernel that "perf record --kcore" leaves beside its data. */
#ifndef PTSNAP_READ_PERF_KCORE_H
#define PTSNAP_READ_PERF_KCORE_H

#include "recording/recording.h"

/* Read the kernel's code and symbols into @recording, if @directory has a kcore_dir. */
void kcore_read(struct recording *recording, const char *directory);

#endif
