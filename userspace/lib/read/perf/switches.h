/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_PERF_SWITCHES_H
#define PTSNAP_READ_PERF_SWITCHES_H

#include "read/perf/perf_file.h"

/* Tell each CPU's stream which tasks it ran.  The records are in order of time. */
void perf_switches_read(struct perf_file *file);

#endif
