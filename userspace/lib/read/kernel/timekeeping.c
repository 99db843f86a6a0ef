// SPDX-License-Identifier: GPL-2.0
/* The reading of each of the kernel's clocks at one instant: its timekeeper's last update. */
#include "read/kernel/readers.h"

#define TIMEKEEPER "timekeeper"

/*
 * Before Linux 6.13, the timekeeper is inside a structure with no name, whose layout
 * cannot be looked up.  shadow_timekeeper is a copy that the kernel keeps equal to it.
 */
static u64 find_timekeeper(struct kernel *kernel)
{
	if (!kernel_has(kernel, "tk_data", TIMEKEEPER))
		return kernel_symbol(kernel, "shadow_timekeeper");
	return (kernel_symbol(kernel, "timekeeper_data") ?: kernel_need_symbol(kernel, "tk_core")) +
	       kernel_offset(kernel, "tk_data", TIMEKEEPER);
}

/* The time of the last update, in nanoseconds, from the struct tk_read_base at @base. */
static u64 time_of(struct kernel *kernel, u64 base)
{
	return kernel_field(kernel, base, "tk_read_base", "base") +
	       (kernel_field(kernel, base, "tk_read_base", "xtime_nsec") >>
		kernel_field(kernel, base, "tk_read_base", "shift") % 64);
}

static bool counts_tsc(struct kernel *kernel, u64 base)
{
	char *name = kernel_text(kernel, kernel_field(kernel, base, "tk_read_base", "clock"),
				 "clocksource", "name");
	bool is_tsc = starts_with(name, "tsc");

	free(name);
	return is_tsc;
}

static u64 variable(struct kernel *kernel, const char *name, size_t size)
{
	return kernel_number(kernel, kernel_need_symbol(kernel, name), size);
}

/* local_clock() less sched_clock().  @ahead is local_clock() less CLOCK_MONOTONIC. */
static u64 find_perf_offset(struct kernel *kernel, u64 ahead)
{
	u64 tick = kernel_per_cpu(kernel, kernel_need_symbol(kernel, "sched_clock_data"), 0);

	if (variable(kernel, "__sched_clock_stable", sizeof(int)))
		return variable(kernel, "__sched_clock_offset", sizeof(u64));
	return kernel_field(kernel, tick, "sched_clock_data", "tick_gtod") + ahead -
	       kernel_field(kernel, tick, "sched_clock_data", "tick_raw");
}

void kernel_read_clock(struct kernel *kernel)
{
	struct ptsnap_clock clock = { { 0, PTSNAP_NOTE_VERSION, sizeof(clock) } };
	u64 timekeeper = find_timekeeper(kernel);
	u64 monotonic = timekeeper + kernel_offset(kernel, TIMEKEEPER, "tkr_mono");
	u64 scale = kernel_per_cpu(kernel, kernel_need_symbol(kernel, "cyc2ns"), 0);
	u64 at_tsc_zero = kernel_field(kernel, scale, "cyc2ns_data", "cyc2ns_offset");
	u64 ahead = variable(kernel, "__gtod_offset", sizeof(u64));
	u64 perf_offset = find_perf_offset(kernel, ahead);

	clock.mult = kernel_field(kernel, scale, "cyc2ns_data", "cyc2ns_mul");
	clock.shift = kernel_field(kernel, scale, "cyc2ns_data", "cyc2ns_shift") % 64;
	clock.monotonic_ns = time_of(kernel, monotonic);
	clock.raw_ns = time_of(kernel, timekeeper + kernel_offset(kernel, TIMEKEEPER, "tkr_raw"));
	clock.boot_ns = clock.monotonic_ns +
			kernel_field(kernel, timekeeper, TIMEKEEPER, "offs_boot");
	clock.tai_ns = clock.monotonic_ns +
		       kernel_field(kernel, timekeeper, TIMEKEEPER, "offs_tai");

	if (counts_tsc(kernel, monotonic)) {
		clock.tsc = kernel_field(kernel, monotonic, "tk_read_base", "cycle_last");
		clock.sched_ns = at_tsc_zero +
				 (u64)((__uint128_t)clock.tsc * clock.mult >> clock.shift);
	} else if (clock.mult) {
		/*
		 * The clocksource is not the TSC, so work back to the TSC from
		 * CLOCK_MONOTONIC.  This is off by however far the two drifted since the
		 * kernel compared them.
		 */
		clock.sched_ns = clock.monotonic_ns + ahead - perf_offset;
		clock.tsc = (u64)(((__uint128_t)(clock.sched_ns - at_tsc_zero) << clock.shift) /
				  clock.mult);
	}
	clock.perf_ns = clock.sched_ns + perf_offset;
	if (!kernel_lost(kernel, "how the kernel's clocks relate") && clock.mult)
		kernel->recording->clock = clock;
}
