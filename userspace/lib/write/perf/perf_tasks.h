/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_PERF_PERF_TASKS_H
#define PTSNAP_WRITE_PERF_PERF_TASKS_H

#include "write/perf/perf_writer.h"

/* The tasks' names, and the switches between them. */
void perftasks_write(struct perfdata *data);

#endif
