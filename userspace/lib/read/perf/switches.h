/* SPDX-License-Identifier: GPL-2.0 */
/* The context switches in perf's own recordings. */
#ifndef PTSNAP_READ_PERF_SWITCHES_H
#define PTSNAP_READ_PERF_SWITCHES_H

#include "read/perf/perf_file.h"

/* Give each CPU's stream its context switches.  The records must be in order of time. */
void perf_switches_read(struct perf_file *file);

#endif
