/* SPDX-License-Identifier: GPL-2.0 */
/* The copy of the kernel that "perf record --kcore" leaves beside its data. */
#ifndef PTSNAP_READ_PERF_KCORE_H
#define PTSNAP_READ_PERF_KCORE_H

#include "recording/recording.h"

/* Read the kernel's code and symbols into @recording, if its data has a kcore_dir beside it. */
void kcore_read(struct recording *recording);

#endif
