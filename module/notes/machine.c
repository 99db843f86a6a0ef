// SPDX-License-Identifier: GPL-2.0
/* What a decoder must know about this processor and its clocks. */
#include <linux/clocksource.h>
#include <linux/kernel.h>
#include <linux/sched/clock.h>
#include <linux/timekeeping.h>
#include <linux/utsname.h>
#include <asm/processor.h>
#include <asm/tsc.h>

#include "compat/sysfile.h"
#include "notes/machine.h"
#include "notes/note.h"
#include "notes/vmcoreinfo.h"

#define PMU_TYPE_PATH "/sys/bus/event_source/devices/intel_pt/type"

#define CPUID_PT 0x14
#define CPUID_TSC_RATIO 0x15
#define CPUID_PT_0_EBX_MTC BIT(3)
#define CPUID_PT_1_EAX_MTC_PERIODS(eax) ((eax) >> 16)

/* An MTC packet every 2^3 crystal ticks, which is also perf's default. */
#define MTC_PERIOD 3
#define CLOCK_TRIES 4

static struct ptsnap_machine machine;

bool pts_machine_has_pt(void)
{
	return machine.flags & PTSNAP_MACHINE_HAS_PT;
}

/* The PMU's type number is assigned at boot, and only sysfs shows it. */
static int read_pmu_type(u32 *type)
{
	char text[16];

	return pts_sysfile_read(PMU_TYPE_PATH, text, sizeof(text)) ?: kstrtou32(text, 10, type);
}

/*
 * Set @attr to the event that "cpus=" records with: the kernel only, with timestamps.
 * May sleep; returns 0 or a negative errno.
 */
int pts_machine_default_attr(struct perf_event_attr *attr)
{
	unsigned long periods;

	*attr = (struct perf_event_attr){
		.config = RTIT_CTL_TSC_EN,
		.exclude_user = 1,
	};
	periods = CPUID_PT_1_EAX_MTC_PERIODS(machine.cpuid_14[1][0]);
	periods &= ~(BIT(MTC_PERIOD) - 1);
	if ((machine.cpuid_14[0][1] & CPUID_PT_0_EBX_MTC) && periods)
		attr->config |= RTIT_CTL_MTC_EN | __ffs(periods) << RTIT_CTL_MTC_RANGE_OFFSET;
	return read_pmu_type(&attr->type);
}

/* Returns what the clock @read would have shown at the instant of @clock->tsc. */
static u64 read_at_tsc(const struct ptsnap_clock *clock, u64 (*read)(void))
{
	u64 before, width, ns, best = U64_MAX, result = 0;
	int i;

	/* Keep the quickest reading, which is the least likely to have been interrupted. */
	for (i = 0; i < CLOCK_TRIES; i++) {
		before = rdtsc_ordered();
		ns = read();
		width = rdtsc_ordered() - before;
		if (width >= best)
			continue;
		best = width;
		result = ns - mul_u64_u32_shr(before + width / 2 - clock->tsc, clock->mult,
					      clock->shift);
	}
	return result;
}

/* Fill @clock with one instant on every clock.  Any context. */
void pts_machine_read_clock(struct ptsnap_clock *clock)
{
	memset(clock, 0, sizeof(*clock));
	if (tsc_khz)
		clocks_calc_mult_shift(&clock->mult, &clock->shift, tsc_khz, NSEC_PER_MSEC, 0);
	/*
	 * Relies on sched_clock() rounding in this same way; otherwise times that are
	 * converted from the TSC would drift away from it.
	 */
	if (clock->shift == 32) {
		clock->shift--;
		clock->mult >>= 1;
	}

	preempt_disable_notrace();
	clock->tsc = rdtsc_ordered();
	clock->perf_ns = read_at_tsc(clock, local_clock);
	clock->sched_ns = read_at_tsc(clock, sched_clock);
	clock->monotonic_ns = read_at_tsc(clock, ktime_get_mono_fast_ns);
	clock->raw_ns = read_at_tsc(clock, ktime_get_raw_fast_ns);
	clock->boot_ns = read_at_tsc(clock, ktime_get_boot_fast_ns);
	clock->tai_ns = read_at_tsc(clock, ktime_get_tai_fast_ns);
	preempt_enable_notrace();
}

/* The address of _text, or 0 if it is not known.  Any context. */
unsigned long pts_machine_kernel_base(void)
{
	return machine.kernel_base;
}

/*
 * Append the MACHINE and CLOCK notes to @notes.  The kernel's address and build-id are
 * given only @for_kernel, that is, to a reader who may trace the kernel.  May sleep;
 * returns false if out of memory.
 */
bool pts_machine_add_notes(struct list_head *notes, bool for_kernel)
{
	struct ptsnap_machine copy = machine;
	struct ptsnap_clock clock;

	if (!for_kernel) {
		copy.kernel_base = 0;
		memset(copy.kernel_build_id, 0, sizeof(copy.kernel_build_id));
	}
	if (!pts_note_add(notes, NT_PTSNAP_MACHINE, &copy.note, sizeof(copy), NULL, 0))
		return false;
	pts_machine_read_clock(&clock);
	return pts_note_add(notes, NT_PTSNAP_CLOCK, &clock.note, sizeof(clock), NULL, 0);
}

/*
 * Find the kernel's build-id and address, neither of which is exported.  Relies on
 * vmcoreinfo having both; one that it lacks stays zero.
 */
static void identify_kernel(void)
{
	char text[2 * sizeof(machine.kernel_build_id) + 1] = "";
	u64 offset;

	if (pts_vmcoreinfo_value("BUILD-ID", text, sizeof(text)) &&
	    hex2bin(machine.kernel_build_id, text, strlen(text) / 2))
		memset(machine.kernel_build_id, 0, sizeof(machine.kernel_build_id));
	if (pts_vmcoreinfo_value("KERNELOFFSET", text, sizeof(text)) &&
	    !kstrtou64(text, 16, &offset))
		machine.kernel_base = __START_KERNEL + offset;
}

void pts_machine_init(void)
{
	u32 *leaf, unused;
	u64 info;
	int i;

	machine.family = boot_cpu_data.x86;
	machine.model = boot_cpu_data.x86_model;
	machine.stepping = boot_cpu_data.x86_stepping;
	machine.nr_cpus = nr_cpu_ids;
	strscpy(machine.release, init_utsname()->release, sizeof(machine.release));
	identify_kernel();
	if (!boot_cpu_has(X86_FEATURE_INTEL_PT))
		return;

	machine.flags |= PTSNAP_MACHINE_HAS_PT;
	for (i = 0; i < ARRAY_SIZE(machine.cpuid_14); i++) {
		leaf = machine.cpuid_14[i];
		cpuid_count(CPUID_PT, i, &leaf[0], &leaf[1], &leaf[2], &leaf[3]);
	}
	if (boot_cpu_data.cpuid_level >= CPUID_TSC_RATIO)
		cpuid(CPUID_TSC_RATIO, &machine.cpuid_15_eax, &machine.cpuid_15_ebx, &unused,
		      &unused);
	if (!rdmsrq_safe(MSR_PLATFORM_INFO, &info))
		machine.nominal_ratio = (info >> 8) & 0xff;
}
