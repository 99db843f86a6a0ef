/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_KERNEL_PERF_AUX_H
#define PTSNAP_READ_KERNEL_PERF_AUX_H

#include "read/kernel/structs.h"

/* Make a stream of each PT buffer that a perf had, in a recording that has none yet. */
void perfaux_read(struct kernel *kernel);

#endif
