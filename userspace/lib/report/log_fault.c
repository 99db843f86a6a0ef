// SPDX-License-Identifier: GPL-2.0
/*
 * The fault as the kernel's log gives it, for a trace that cannot: with no hook,
 * waiting for a CPU that will not stop overwrites all of it.
 */
#include "report/log_fault.h"

#define KERNEL_RIP "RIP: 0010:"

/* "function+0x1a/0x40 [module]".  A guess, which starts with "?", is none. */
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

/* The first RIP in the kernel, or else the frame that called panic(). */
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

void logfault_find(struct report *report, size_t headline)
{
	const struct recording *recording = report->recording;
	const struct log_line *line = &recording->log.lines.items[headline];
	struct place place;

	/* The log also holds crashes that the kernel survived. */
	if (!report->panic && !starts_with(line->text, "Kernel panic") &&
	    recording->cause.reason != PTSNAP_REASON_OOPS)
		return;
	/* Somebody who asks about another CPU, or a thread, wants to know where that was. */
	if (!report->accounts.count ||
	    report->accounts.items[0].stream != recording->streams.items[0] ||
	    !stream_is_cpu(recording->streams.items[0]))
		return;
	if (find_place(recording, headline, &place))
		report->fault = (struct fault){ true, .place = place, .check = CHECK_LOG };
}
