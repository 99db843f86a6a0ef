// SPDX-License-Identifier: GPL-2.0
/* The PT event that we ask for. */
#include "pmu.h"
#include "pt/config.h"
#include "sysfile.h"

/* An MTC packet every 2^3 crystal ticks, as with the module's "cpus=". */
#define MTC_PERIOD 3

/*
 * The PSB period stays at its shortest, 2 KiB: a ring that has wrapped cannot
 * be decoded before its first PSB.
 */
void pmu_default_attr(struct perf_event_attr *attr, bool kernel)
{
	u64 periods = sysfile_number(PMU_PATH "/caps/mtc_periods", 16, 0);

	*attr = (struct perf_event_attr){
		.type = sysfile_number(PMU_PATH "/type", 10, -1),
		.size = sizeof(*attr),
		.config = PT_CONFIG_TSC,
		.disabled = 1,
		.exclude_user = kernel,
		.exclude_kernel = !kernel,
		.exclude_hv = !kernel,
	};
	periods = periods >> MTC_PERIOD << MTC_PERIOD;
	if (periods && sysfile_number(PMU_PATH "/caps/mtc", 16, 0))
		attr->config |= PT_CONFIG_MTC | (u64)__builtin_ctzll(periods)
							<< PT_CONFIG_MTC_PERIOD_SHIFT;
}
