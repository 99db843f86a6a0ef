// SPDX-License-Identifier: GPL-2.0
#include "pt/packets.h"
#include "recording/clock.h"
#include "report/overlap.h"

#define NS_PER_US 1000
#define US_PER_S 1000000

u64 overlap_of_pt(const struct recording *recording)
{
	const struct ptsnap_clock *clock = &recording->clock;
	u64 latest = 0, cpus = 0;

	array_for_each(entry, &recording->streams) {
		const struct stream *stream = *entry;
		u64 tsc;

		if (!stream_is_cpu(stream) || !stream->trace.size)
			continue;
		tsc = packets_next_tsc(stream->trace, stream->latest_start);
		if (!tsc || !clock->mult || stream->timeless)
			return 0;
		latest = max_u64(latest, clock_time(clock, clock_whole_tsc(clock, tsc)));
		cpus++;
	}
	return cpus > 1 ? latest : 0;
}

u64 overlap_of_buffer(const struct ftrace_buffer *buffer)
{
	u64 latest = 0;

	array_for_each(cpu, &buffer->cpus)
		array_for_each(page, &cpu->pages)
			if (page->lost)
				latest = max_u64(latest, page->time);
	return latest;
}

/* Returns @time as ftrace's "trace" file would print it.  The caller frees it. */
static char *word_time(const char *clock, u64 time)
{
	u64 us = (time + NS_PER_US / 2) / NS_PER_US;

	if (ftrace_clock_counts_ticks(clock))
		return xasprintf("%" PRIu64, time);
	return xasprintf("%" PRIu64 ".%06" PRIu64, us / US_PER_S, us % US_PER_S);
}

char *overlap_word_pt(const struct recording *recording)
{
	u64 from = overlap_of_pt(recording);
	char *time = word_time("perf", from);
	char *text = from ? xasprintf("PT covers all recorded CPUs only from %s on.", time) : NULL;

	free(time);
	return text;
}

char *overlap_word_buffer(const struct ftrace_buffer *buffer)
{
	u64 from = overlap_of_buffer(buffer);
	char *text, *time;

	if (!from)
		return NULL;
	time = word_time(buffer->clock, from);
	text = xasprintf("ftrace's buffer %s is complete on all CPUs only from %s on.",
			 *buffer->name ? buffer->name : "(top)", time);
	free(time);
	return text;
}
