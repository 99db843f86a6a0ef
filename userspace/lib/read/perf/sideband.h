/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_PERF_SIDEBAND_H
#define PTSNAP_READ_PERF_SIDEBAND_H

#include "read/perf/perf_file.h"

/* The tasks' names, processes and address spaces.  The records are in order of time. */
void perf_tasks_read(struct perf_file *file);

#endif
