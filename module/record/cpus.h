/* SPDX-License-Identifier: GPL-2.0 */
/* Recording whole CPUs from module load, and again after CPU hotplug. */
#ifndef PTSNAP_RECORD_CPUS_H
#define PTSNAP_RECORD_CPUS_H

int pts_cpus_init(void);
void pts_cpus_exit(void);

#endif
