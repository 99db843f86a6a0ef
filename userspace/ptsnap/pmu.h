/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_PMU_H
#define PTSNAP_PMU_H

#include <linux/perf_event.h>

#include "base/base.h"

#define PMU_PATH "/sys/bus/event_source/devices/intel_pt"

/* A disabled PT event with timestamps, for the kernel or for user mode. */
void pmu_default_attr(struct perf_event_attr *attr, bool kernel);

#endif
