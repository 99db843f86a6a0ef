// SPDX-License-Identifier: GPL-2.0
/* The log's lines become events on the clock of ftrace's main buffer, so that the two merge. */
#include "base/message.h"
#include "format/ftrace_pages.h"
#include "recording/clock.h"
#include "write/common/log_events.h"
#include "write/common/synthetic_events.h"

#define LOG_INSTANCE "log"
#define LOG_CLOCK "perf"

/*
 * Escape all that is unprintable but tabs, since viewers print an event's text as it is.  The
 * caller frees the result.
 */
static char *escape(const char *text)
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

/*
 * Convert @time from the log's clock to the ftrace clock @name.  Every clock but the TSC differs
 * from the log's by a constant.
 */
static u64 convert_time(const struct ptsnap_clock *clock, const char *name, u64 time)
{
	u64 reading = clock_convert(clock, name, clock->tsc);

	if (!strcmp(name, LOG_CLOCK))
		return time;
	if (ftrace_clock_is_processors(name))
		return clock_tsc(clock, time);
	return reading + time - min_u64(reading + time, clock->perf_ns);
}

void log_events_add(struct recording *recording)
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
	id = synthetic_define_log(&recording->ftrace);
	writer.file = text_open(&pages);
	array_for_each(line, &recording->log.lines) {
		struct log_line safe = *line;

		safe.text = escape(line->text);
		ftrace_pages_add_event(&writer, convert_time(&recording->clock, clock, line->time),
				       event, synthetic_encode_log(id, &safe, event));
		free(safe.text);
	}
	ftrace_pages_flush(&writer);

	buffer = ftrace_add_buffer(&recording->ftrace, LOG_INSTANCE, clock, PAGE_BYTES);
	buffer->storage = (u8 *)text_close(&pages);
	/* All go to CPU 0, since the log does not say which CPU a task printed on. */
	ftrace_add_pages(buffer, 0, 0, pages.size);
}
