// SPDX-License-Identifier: GPL-2.0
/* The kernel's log as events, on the clock of those that it will be read beside. */
#include "base/message.h"
#include "format/ftrace_pages.h"
#include "recording/clock.h"
#include "write/common/log_events.h"
#include "write/common/synthetic_events.h"

#define LOG_INSTANCE "log"
#define LOG_CLOCK "perf"

/* Viewers print an event's text as it is.  The caller frees the result. */
static char *make_safe(const char *text)
{
	char *copy = xstrdup(text), *rest = copy;
	struct text safe;

	text_open(&safe);
	while (rest) {
		put_text(strsep(&rest, "\t"), safe.file);
		if (rest)
			putc('\t', safe.file);
	}
	free(copy);
	return text_close(&safe);
}

/* Most clocks are a constant away from the log's, and the rest is the TSC. */
static u64 place(const struct ptsnap_clock *clock, const char *name, u64 time)
{
	u64 reading = clock_convert(clock, name, clock->tsc);

	if (!strcmp(name, LOG_CLOCK))
		return time;
	if (!strcmp(name, "x86-tsc"))
		return clock_tsc(clock, time);
	return reading + time - min_u64(reading + time, clock->perf_ns);
}

void logbuffer_add(struct recording *recording)
{
	const char *clock = ftrace_main_clock(&recording->ftrace);
	struct page_writer writer = {};
	struct ftrace_buffer *buffer;
	u8 event[MAX_LOG_EVENT_SIZE];
	struct text pages;
	u32 id;

	if (!recording->log.lines.count)
		return;
	if (!recording->clock.mult || !clock_is_known(clock))
		clock = LOG_CLOCK;
	id = events_define_log(&recording->ftrace);
	writer.file = text_open(&pages);
	array_for_each(line, &recording->log.lines) {
		struct log_line safe = *line;

		safe.text = make_safe(line->text);
		pages_add_event(&writer, place(&recording->clock, clock, line->time), event,
				events_encode_log(id, &safe, event));
		free(safe.text);
	}
	pages_flush(&writer);

	buffer = ftrace_add_buffer(&recording->ftrace, LOG_INSTANCE, clock, PAGE_BYTES);
	buffer->storage = (u8 *)text_close(&pages);
	/* The log does not say which CPU a task printed on. */
	ftrace_add_pages(buffer, 0, 0, pages.size);
}
