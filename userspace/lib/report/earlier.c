// SPDX-License-Identifier: GPL-2.0
#include "recording/clock.h"
#include "recording/task_switches.h"
#include "report/earlier.h"

/* A forged file could have one for each of thousands of streams. */
#define MAX_EARLIER 16

#define SWAP(a, b)                       \
	do {                             \
		typeof(a) swapped = (a); \
		(a) = (b);               \
		(b) = swapped;           \
	} while (0)

/* Replace what @backtrace has outside the handler of @kept by the frames at the fault. */
static void join_backtraces(struct backtrace *backtrace, const struct backtrace *at_fault,
			    const struct kept *kept)
{
	size_t count = 0;

	while (!(kept->info.flags & PTSNAP_KEPT_RETURNED) && count < backtrace->frames.count &&
	       !(count && backtrace->frames.items[count].left_by == FRAME_SIGNAL &&
		 backtrace->frames.items[count].address == kept->info.ip))
		count++;
	backtrace->frames.count = count;
	array_for_each(frame, &backtrace->frames)
		frame->is_aftermath = true;
	backtrace->complete = at_fault->complete;
	array_for_each(frame, &at_fault->frames)
		*array_push(&backtrace->frames) = *frame;
	if (count && at_fault->frames.count)
		backtrace->frames.items[count].left_by = FRAME_SIGNAL;
}

void earlier_add_fault(struct report *report)
{
	struct stream_report *summary = report->streams.items, *before;
	const struct kept *kept = NULL;
	struct thread_state thread;
	struct report fault;

	for (size_t i = summary ? summary->stream->kept.count : 0; i--;)
		if (summary->stream->kept.items[i].info.reason == PTSNAP_KEPT_SIGNAL)
			kept = &summary->stream->kept.items[i];
	if (!kept)
		return;
	thread = recording_kept_thread(summary->stream, kept);
	report_make_kept(&fault, report->recording, summary->stream, kept, &thread);
	before = fault.streams.items;

	/* A signal that a handler raises arrives as that returns, before any instruction is traced. */
	if (report->fault.check == CHECK_DIFFERS && report->fault.place.address == kept->info.ip)
		report->fault = fault.fault;
	report->first_fault = fault.fault;
	report->first_fault.signal = &kept->info;
	report->aborted = fault.aborted;
	report->abort_place = fault.abort_place;
	if (fault.findings.count)
		SWAP(report->findings, fault.findings);
	join_backtraces(&summary->backtrace, &before->backtrace, kept);
	SWAP(summary->recent, before->recent);
	summary->recent.before_fault = true;

	/* A gap on the way to the fault is the report's too, unless both have decoded it. */
	if (kept->end < summary->stream->latest_start) {
		array_for_each(gap, &summary->gaps)
			gap->instructions += before->instructions;
		array_for_each(gap, &summary->gaps)
			*array_push(&before->gaps) = *gap;
		SWAP(summary->gaps, before->gaps);
		summary->instructions += before->instructions;
		summary->size += before->size;
		summary->skipped += before->skipped;
		summary->first_tsc = before->first_tsc ?: summary->first_tsc;
	}
	report_release(&fault);
}

static bool is_its_own(const struct stream *stream, const struct kept *kept)
{
	return stream_is_cpu(stream) ? stream->info.cpu == kept->info.cpu :
				       stream->info.tid == kept->info.tid;
}

static bool is_reported(const struct report *report, const struct kept *kept)
{
	array_for_each(earlier, &report->earlier)
		if (earlier->kept->info.time == kept->info.time)
			return true;
	return kept_is_crash(kept) && kept->info.time == report->cause.time;
}

/* Add the moments that their own stream has, or with @by_others those that only others have. */
static void add_some(struct report *report, bool by_others)
{
	array_for_each(stream, &report->recording->streams)
		array_for_each(kept, &(*stream)->kept)
			if ((kept_is_crash(kept) || kept->info.reason == PTSNAP_KEPT_STALL) &&
			    (by_others || is_its_own(*stream, kept)) &&
			    !is_reported(report, kept) && report->earlier.count < MAX_EARLIER)
				report_make_kept(array_push(&report->earlier), report->recording,
						 by_others ? NULL : *stream, kept, NULL);
}

static int compare_times(const void *a, const void *b)
{
	return compare_u64(((const struct report *)a)->cause.time,
			   ((const struct report *)b)->cause.time);
}

void earlier_add_crashes(struct report *report)
{
	add_some(report, false);
	add_some(report, true);
	array_sort(&report->earlier, compare_times);
}

/* A stall begins after the last timer interrupt that saw progress, and after the last switch. */
bool earlier_has_start(const struct report *stall)
{
	const struct stream_report *summary = stall->streams.items;
	u64 since = stall->kept->info.since;
	size_t switches;

	if (!summary || !summary->first_tsc)
		return false;
	switches = task_switches_by(summary->stream, stall->kept->info.time);
	if (switches)
		since = max_u64(since, summary->stream->switches.items[switches - 1].time);
	return clock_time(&stall->recording->clock, summary->first_tsc) <= since;
}
