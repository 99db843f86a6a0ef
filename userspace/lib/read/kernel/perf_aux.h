/* SPDX-License-Identifier: GPL-2.0 */
/* The PT of an ordinary "perf record" that was running when the kernel crashed. */
#ifndef PTSNAP_READ_KERNEL_PERF_AUX_H
#define PTSNAP_READ_KERNEL_PERF_AUX_H

#include "read/kernel/structs.h"

/* Make a stream of each of perf's PT buffers.  The recording must have no streams yet. */
void perf_aux_read(struct kernel *kernel);

#endif
