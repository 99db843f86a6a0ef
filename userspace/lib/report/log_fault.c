// SPDX-License-Identifier: GPL-2.0
/*
 * What the kernel's log says of a crash: its headlines, and the place of the fault
 * if the trace does not show that.  When no hook stops the trace, the crashed CPU
 * goes on tracing while it waits for the others to stop, and a long wait overwrites
 * the whole ring.
 */
#include "recording/clock.h"
#include "report/fault.h"

/* The headlines of one crash are no further apart in the log than this. */
#define MAX_PAUSE_NS (5 * NS_PER_SECOND)

#define KERNEL_RIP "RIP: 0010:"

/* Parse "function+0x1a/0x40 [module]".  The unwinder's guesses, which start with "?", fail. */
static bool parse_frame(const struct symbols *symbols, const char *text, struct place *place)
{
	size_t length;

	text += strspn(text, " ");
	length = strcspn(text, "+ ");
	if (text[length] != '+')
		return false;
	array_for_each(symbol, &symbols->table) {
		if (strncmp(symbol->name, text, length) != 0 || symbol->name[length])
			continue;
		*place = (struct place){
			symbol->start + strtoull(text + length + 1, NULL, 16),
			{ symbol->start, symbol->end, symbol->name, .offset = symbol->start,
			  .is_code = true },
		};
		return true;
	}
	return false;
}

static bool is_panic(const char *text)
{
	text += strspn(text, " ");
	return starts_with(text, "panic+") || starts_with(text, "vpanic+");
}

/* After line @headline, find the first RIP in the kernel, or else the caller of panic(). */
static bool find_place(const struct recording *recording, size_t headline, struct place *place)
{
	const struct symbols *symbols = &recording->kernel_symbols;
	const struct log *log = &recording->log;
	bool after_panic = false;

	for (size_t i = headline + 1; i < log->lines.count; i++) {
		const char *text = log->lines.items[i].text;

		if (starts_with(text, KERNEL_RIP) &&
		    parse_frame(symbols, text + strlen(KERNEL_RIP), place))
			return true;
		if (is_panic(text))
			after_panic = true;
		else if (after_panic && parse_frame(symbols, text, place))
			return true;
	}
	return false;
}

/* Replace the report's fault by that of the crash whose first line is @headline. */
static void take_logged_fault(struct report *report, size_t headline)
{
	const struct recording *recording = report->recording;
	const struct log_line *line = &recording->log.lines.items[headline];
	struct place place;

	/* Unless a panic or the recording's cause confirms the crash, the kernel survived it. */
	if (!report->panic && !starts_with(line->text, "Kernel panic") &&
	    report->cause.reason != PTSNAP_REASON_OOPS)
		return;
	/* A report about a thread, or about another CPU, must show where that one was. */
	if (!report->streams.count ||
	    (!report->kept && report->streams.items[0].stream != recording->streams.items[0]) ||
	    !stream_is_cpu(report->streams.items[0].stream))
		return;
	if (find_place(recording, headline, &place))
		report->fault = (struct fault){ true, .place = place, .check = CHECK_LOG };
}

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
static const char *find_warning(const struct log *log, struct window window)
{
	for (size_t i = window.end; i-- > window.first;)
		if (starts_with(log->lines.items[i].text, "WARNING: "))
			return log->lines.items[i].text;
	return NULL;
}

void log_fault_read(struct report *report)
{
	static const char *const headlines[] = {
		"BUG: *",	    "kernel BUG at *",
		"Oops: *",	    "general protection fault*",
		"divide error: *",  "invalid opcode: *",
		"watchdog: BUG: *", "Kernel panic - *",
	};
	const struct log *log = &report->recording->log;
	struct window window = find_window(report);
	size_t first = 0;
	u64 time = 0;

	/* For a warning, any oops in the log is an earlier one that the kernel survived. */
	if (report->cause.reason == PTSNAP_REASON_WARN) {
		report->oops = find_warning(log, window);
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
		first = i;
	}
	if (report->oops && !report->fault.is_traced)
		take_logged_fault(report, first);
}
