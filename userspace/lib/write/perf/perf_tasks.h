/* SPDX-License-Identifier: GPL-2.0 */
/* The records from which perf learns which task a trace belongs to. */
#ifndef PTSNAP_WRITE_PERF_PERF_TASKS_H
#define PTSNAP_WRITE_PERF_PERF_TASKS_H

#include "write/perf/perf_writer.h"

/* Write the tasks' names, and each CPU's switches between tasks. */
void perf_tasks_write(struct perf_writer *writer);

#endif
