/* SPDX-License-Identifier: GPL-2.0 */
/* Recording whole CPUs from module load, and again after CPU hotplug. */
#ifndef PTSNAP_RECORD_CPUS_H
#define PTSNAP_RECORD_CPUS_H

#include "compat/perf.h"

int pts_cpus_record_machine(pts_mmap_fn perf_mmap, unsigned int nr_pages);
void pts_cpus_give_up(void);
void pts_cpus_take_back(void);
bool pts_cpus_are_lent(void);
int pts_cpus_init(void);
void pts_cpus_exit(void);

#endif
