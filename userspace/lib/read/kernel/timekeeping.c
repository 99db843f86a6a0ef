// SPDX-License-Identifier: GPL-2.0
/* The reading of each of the kernel's clocks at one instant: its timekeeper's last update. */
#include "read/kernel/readers.h"

#define TIMEKEEPER "timekeeper"
#define READ_DATA "clock_read_data"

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

/* Whether the name of the clocksource of @base starts with @prefix. */
static bool has_source(struct kernel *kernel, u64 base, const char *prefix)
{
	char *name = kernel_text(kernel, kernel_field(kernel, base, "tk_read_base", "clock"),
				 "clocksource", "name");
	bool found = starts_with(name, prefix);

	free(name);
	return found;
}

static u64 to_ns(const struct ptsnap_clock *clock, u64 ticks)
{
	return (u64)((__uint128_t)ticks * clock->mult >> clock->shift);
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

static void read_tsc(struct kernel *kernel, u64 monotonic, struct ptsnap_clock *clock)
{
	u64 scale = kernel_per_cpu(kernel, kernel_need_symbol(kernel, "cyc2ns"), 0);
	u64 at_tsc_zero = kernel_field(kernel, scale, "cyc2ns_data", "cyc2ns_offset");
	u64 ahead = variable(kernel, "__gtod_offset", sizeof(u64));
	u64 perf_offset = find_perf_offset(kernel, ahead);

	clock->mult = kernel_field(kernel, scale, "cyc2ns_data", "cyc2ns_mul");
	clock->shift = kernel_field(kernel, scale, "cyc2ns_data", "cyc2ns_shift") % 64;
	if (has_source(kernel, monotonic, "tsc")) {
		clock->sched_ns = at_tsc_zero + to_ns(clock, clock->tsc);
	} else if (clock->mult) {
		/*
		 * The clocksource is not the TSC, so work back to the TSC from
		 * CLOCK_MONOTONIC.  This is off by however far the two drifted since the
		 * kernel compared them.
		 */
		clock->sched_ns = clock->monotonic_ns + ahead - perf_offset;
		clock->tsc = (u64)(((__uint128_t)(clock->sched_ns - at_tsc_zero) << clock->shift) /
				   clock->mult);
	}
	clock->perf_ns = clock->sched_ns + perf_offset;
}

/* arm64 has the generic sched_clock(), whose variable "cd" holds a recent reading twice over. */
static void read_system_counter(struct kernel *kernel, struct ptsnap_clock *clock)
{
	u64 data = kernel_need_symbol(kernel, "cd") +
		   kernel_offset(kernel, "clock_data", "read_data");
	u64 epoch = kernel_field(kernel, data, READ_DATA, "epoch_cyc");
	u64 mask = kernel_field(kernel, data, READ_DATA, "sched_clock_mask");
	u64 later = (clock->tsc - epoch) & mask, earlier = (epoch - clock->tsc) & mask;

	clock->mult = kernel_field(kernel, data, READ_DATA, "mult");
	clock->shift = kernel_field(kernel, data, READ_DATA, "shift") % 64;
	clock->sched_ns = kernel_field(kernel, data, READ_DATA, "epoch_ns") +
			  (later < earlier ? to_ns(clock, later) : -to_ns(clock, earlier));
	clock->perf_ns = clock->sched_ns;
}

/* ppc64's sched_clock() scales the time base by a fraction of 64 bits, of which 32 are kept. */
static void read_time_base(struct kernel *kernel, struct ptsnap_clock *clock)
{
	u64 scale = variable(kernel, "tb_to_ns_scale", sizeof(u64));
	u64 shift = variable(kernel, "tb_to_ns_shift", sizeof(u32)) % 32;
	u64 ticks = clock->tsc - variable(kernel, "boot_tb", sizeof(u64));

	clock->mult = scale >> 32;
	clock->shift = 32 - shift;
	clock->sched_ns = (u64)((__uint128_t)ticks * scale >> 64) << shift;
	clock->perf_ns = clock->sched_ns;
}

void kernel_read_clock(struct kernel *kernel)
{
	const struct arch *arch = dump_arch(kernel->dump);
	struct ptsnap_clock clock = { { 0, PTSNAP_NOTE_VERSION, sizeof(clock) } };
	u64 timekeeper = find_timekeeper(kernel);
	u64 monotonic = timekeeper + kernel_offset(kernel, TIMEKEEPER, "tkr_mono");

	clock.tsc = kernel_field(kernel, monotonic, "tk_read_base", "cycle_last");
	clock.monotonic_ns = time_of(kernel, monotonic);
	clock.raw_ns = time_of(kernel, timekeeper + kernel_offset(kernel, TIMEKEEPER, "tkr_raw"));
	clock.boot_ns = clock.monotonic_ns +
			kernel_field(kernel, timekeeper, TIMEKEEPER, "offs_boot");
	clock.tai_ns = clock.monotonic_ns +
		       kernel_field(kernel, timekeeper, TIMEKEEPER, "offs_tai");

	if (arch == &arch_x86)
		read_tsc(kernel, monotonic, &clock);
	else if (arch == &arch_arm64 && has_source(kernel, monotonic, "arch_sys_counter"))
		read_system_counter(kernel, &clock);
	else if (arch == &arch_ppc64 && has_source(kernel, monotonic, "timebase"))
		read_time_base(kernel, &clock);
	if (!kernel_lost(kernel, "how the kernel's clocks relate") && clock.mult)
		kernel->recording->clock = clock;
}
