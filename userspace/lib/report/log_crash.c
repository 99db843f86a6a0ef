// SPDX-License-Identifier: GPL-2.0
/* Finding the headlines of a crash in the kernel's log. */
#include "recording/clock.h"
#include "report/fault.h"

/* The headlines of one crash are no further apart in the log than this. */
#define MAX_PAUSE_NS (5 * NS_PER_SECOND)

/* The lines of the log that may be about one crash. */
struct window {
	size_t first, end;
};

/* Leave out the lines of the crashes that were kept, other than the report's own. */
static struct window find_window(const struct report *report)
{
	const struct log *log = &report->recording->log;
	u64 from = 0, to = TIME_FINAL, time = report->cause.time;
	struct window window = { 0, log->lines.count };

	if (report->cause.reason < PTSNAP_REASON_PANIC)
		time = TIME_FINAL;
	array_for_each(stream, &report->recording->streams) {
		array_for_each(kept, &(*stream)->kept) {
			if (kept_is_crash(kept) && kept->info.time < time)
				from = max_u64(from, min_u64(kept->info.until, time - 1000));
			else if (kept_is_crash(kept) && kept->info.time == time)
				to = min_u64(to, kept->info.until);
		}
	}
	/* Without printk.time, a log that was saved as text has no times. */
	while (window.end && log->lines.items[window.end - 1].time > to)
		window.end--;
	for (size_t i = 0; i < window.end; i++)
		if (log->lines.items[i].time && log->lines.items[i].time < from)
			window.first = i + 1;
	return window;
}

/* Returns the last WARNING line in @window, or NULL. */
static const struct log_line *find_warning(const struct log *log, struct window window)
{
	for (size_t i = window.end; i-- > window.first;)
		if (starts_with(log->lines.items[i].text, "WARNING: "))
			return &log->lines.items[i];
	return NULL;
}

void log_find_crash(struct report *report)
{
	static const char *const headlines[] = {
		"BUG: *",
		"kernel BUG at *",
		"Oops: *",
		"general protection fault*",
		"divide error: *",
		"invalid opcode: *",
		"watchdog: BUG: *",
		"Kernel panic - *",
		/* arm64's */
		"Unable to handle kernel *",
		"Internal error: *",
		"SError Interrupt on CPU*",
		"Insufficient stack space to handle exception*",
	};
	const struct log *log = &report->recording->log;
	struct window window = find_window(report);
	u64 time = 0;

	/* For a warning, any oops in the log is an earlier one that the kernel survived. */
	if (report->cause.reason == PTSNAP_REASON_WARN) {
		report->headline = find_warning(log, window);
		report->oops = report->headline ? report->headline->text : NULL;
		return;
	}
	for (size_t i = window.end; i-- > window.first;) {
		const struct log_line *line = &log->lines.items[i];

		if (time && line->time + MAX_PAUSE_NS < time)
			break;
		if (!name_matches_any(line->text, headlines, ARRAY_SIZE(headlines)))
			continue;
		if (report->oops && starts_with(report->oops, "Kernel panic"))
			report->panic = report->oops;
		report->oops = line->text;
		time = line->time;
		report->headline = line;
	}
}
