/* SPDX-License-Identifier: GPL-2.0 */
/* The names, processes and address spaces of the tasks that perf traced. */
#ifndef PTSNAP_READ_PERF_TASKS_H
#define PTSNAP_READ_PERF_TASKS_H

#include "read/perf/perf_file.h"

/* Give the file's records to the interpreter in format/sideband.h. */
void perf_tasks_read(struct perf_file *file);

/*
 * Finish the interpreter, and give a process and a name to each thread's stream that has
 * no process yet.  Add any mappings that are known from elsewhere before this call.
 */
void perf_tasks_finish(struct perf_file *file);

#endif
