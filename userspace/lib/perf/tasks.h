/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_PERF_TASKS_H
#define PTSNAP_PERF_TASKS_H

#include "perf/file.h"

/* The tasks' names, processes and address spaces.  The records are in order of time. */
void perf_tasks_read(struct perf_file *file);

#endif
