// SPDX-License-Identifier: GPL-2.0
/* From the TSC, in which PT tells the time, to the kernel's clocks. */
#include "recording/clock.h"

#define TSC_PACKET_BITS 56

static const struct {
	const char *name;
	size_t reading; /* the offset of its reading in the note */
} clocks[] = {
	{ "local", offsetof(struct ptsnap_clock, sched_ns) },
	{ "global", offsetof(struct ptsnap_clock, perf_ns) },
	{ "perf", offsetof(struct ptsnap_clock, perf_ns) },
	{ "mono", offsetof(struct ptsnap_clock, monotonic_ns) },
	{ "mono_raw", offsetof(struct ptsnap_clock, raw_ns) },
	{ "boot", offsetof(struct ptsnap_clock, boot_ns) },
	{ "tai", offsetof(struct ptsnap_clock, tai_ns) },
	{ "x86-tsc", offsetof(struct ptsnap_clock, tsc) },
	{ "ppc-tb", offsetof(struct ptsnap_clock, tsc) },
};

u64 clock_whole_tsc(const struct ptsnap_clock *clock, u64 tsc)
{
	const int spare = 64 - TSC_PACKET_BITS;

	if (!clock->tsc)
		return tsc;
	return clock->tsc + (u64)((int64_t)((tsc - clock->tsc) << spare) >> spare);
}

static u64 ticks_to_ns(const struct ptsnap_clock *clock, u64 ticks)
{
	return (u64)((__uint128_t)ticks * clock->mult >> (clock->shift & 63));
}

static u64 from_reading(const struct ptsnap_clock *clock, u64 reading, u64 tsc)
{
	if (!clock->mult)
		return tsc;
	if (tsc >= clock->tsc)
		return reading + ticks_to_ns(clock, tsc - clock->tsc);
	return reading - min_u64(reading, ticks_to_ns(clock, clock->tsc - tsc));
}

u64 clock_time(const struct ptsnap_clock *clock, u64 tsc)
{
	return from_reading(clock, clock->perf_ns, tsc);
}

u64 clock_tsc(const struct ptsnap_clock *clock, u64 time)
{
	bool later = time >= clock->perf_ns;
	u64 ns = later ? time - clock->perf_ns + 1 : clock->perf_ns - time;
	u64 ticks;

	if (!clock->mult)
		return time;
	ticks = (u64)(((__uint128_t)ns << (clock->shift & 63)) / clock->mult);
	return later ? clock->tsc + ticks + 1 : clock->tsc - min_u64(clock->tsc, ticks);
}

/* Returns the offset of a clock's reading in the note, or 0 if there is no such clock. */
static size_t find_reading(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++)
		if (!strcmp(clocks[i].name, name))
			return clocks[i].reading;
	return 0;
}

bool clock_is_known(const char *name)
{
	return find_reading(name);
}

struct ptsnap_clock clock_named(const struct ptsnap_clock *clock, const char *name)
{
	struct ptsnap_clock named = *clock;
	size_t field = find_reading(name);

	if (!field || field == offsetof(struct ptsnap_clock, tsc))
		named.mult = 0;
	else
		memcpy(&named.perf_ns, (const char *)clock + field, sizeof(named.perf_ns));
	return named;
}

u64 clock_convert(const struct ptsnap_clock *clock, const char *name, u64 tsc)
{
	struct ptsnap_clock named = clock_named(clock, name);

	return clock_time(&named, tsc);
}
