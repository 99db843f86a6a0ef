// SPDX-License-Identifier: GPL-2.0
/* ptconvert calls and ptconvert insns, which list what ran. */
#include "base/message.h"
#include "base/progress.h"
#include "calls/count.h"
#include "command.h"
#include "pt/packets.h"
#include "values/call_values.h"
#include "write/text/listing.h"

#define OPTIONS (TAKES(TID) | TAKES(CPU) | TAKES(LAST) | TAKES(ALL) | TAKES(COUNT) | TAKES(VALUES))
#define USAGE "FILE [--tid T | --cpu N] [--last N | --all] [--count | --values]"
#define DEFAULT_LIMIT 100

typedef u64 (*count_fn)(struct recording *recording, const struct stream *stream,
			const struct call_query *query);

/* Returns whether it listed anything. */
typedef bool (*list_fn)(struct listing *listing, const struct call_query *query);

/* Complains and returns false if the times of the streams cannot be compared. */
static bool can_merge(const struct recording *recording, const struct selection *selection)
{
	array_for_each(stream, &selection->streams) {
		if (selection->streams.count > 1 &&
		    ((*stream)->timeless || !packets_next_tsc((*stream)->trace, 0))) {
			complain(
				"%s: the trace of %s has no times to merge by; leave out --merge, or record with timestamps",
				recording->name, (*stream)->name);
			return false;
		}
	}
	return true;
}

static bool run_listing(struct recording *recording, const struct job *job, count_fn count,
			list_fn list)
{
	const struct call_query query = { job->tid, job->function, job->depth, job->limit,
					  job->values ? calls_with_values : NULL };
	struct selection selection = job_select(recording, job);
	bool merges = job->merge && !job->count, found = false;
	bool usable = selection.streams.count && job_has_values(recording, job) &&
		      (!merges || can_merge(recording, &selection));
	struct listing *listing = xzalloc(sizeof(*listing));
	u64 total = 0;

	*listing = (struct listing){ recording, NULL, job->tid, stdout };
	if (usable && merges)
		found = listing_merged_calls(listing, selection.streams.items,
					     selection.streams.count, &query);
	for (size_t i = 0; usable && !merges && i < selection.streams.count; i++) {
		listing->stream = selection.streams.items[i];
		listing->last_tid = -1;
		if (job->count) {
			total += count(recording, listing->stream, &query);
			continue;
		}
		if (selection.streams.count > 1)
			listing_note(listing, "%s", listing->stream->name);
		found |= list(listing, &query);
	}
	progress_clear();
	if (usable && job->count)
		printf("%" PRIu64 "\n", total);
	else if (usable && job->function && !found)
		recording_remark(recording, "no call matches %s%s", job->function,
				 selection.streams.count < recording->streams.count && !merges ?
					 "; --merge searches the other threads or CPUs too" :
					 "");
	free(listing);
	free(selection.streams.items);
	return usable;
}

static bool list_calls(struct recording *recording, const struct job *job)
{
	return run_listing(recording, job, count_calls, listing_calls);
}

static u64 count_insns(struct recording *recording, const struct stream *stream,
		       const struct call_query *query)
{
	return count_instructions(recording, stream, query->tid);
}

static bool list_insns(struct listing *listing, const struct call_query *query)
{
	(query->source ? listing_values : listing_instructions)(listing, query->limit);
	return true;
}

static bool list_instructions(struct recording *recording, const struct job *job)
{
	return run_listing(recording, job, count_insns, list_insns);
}

static void check_listing(const struct job *job)
{
	job_check_selection(job);
	if (job->values && job->count)
		usage_error("a count has no values; give --count or --values");
	if (job->values && job->merge)
		usage_error(
			"--values lists one thread or CPU at a time; give --tid or --cpu in place of --merge");
}

const struct command calls_command = {
	.name = "calls",
	.summary = "list calls as an indented tree, with times",
	.usage = USAGE "\n                       [--merge] [--function PATTERN] [--depth N]",
	.about =
		"List the last 100 calls of the thread or CPU that crashed, inside their callers.\n"
		"A line has its time in seconds since boot and, if it returns, its duration.\n"
		"PATTERN is a shell pattern for a function's whole name.  --depth counts from each\n"
		"call that matches it, or else from the outermost call in the trace.\n"
		"--values adds arguments and results: ~ marks one that is likely, ? one unknown.\n",
	.examples = "  ptconvert calls core\n"
		    "  ptconvert calls vmcore --cpu 1 --all | less\n"
		    "  ptconvert calls core --merge --function 'session_*' --depth 1\n",
	.options = OPTIONS | TAKES(MERGE) | TAKES(FUNCTION) | TAKES(DEPTH),
	.default_limit = DEFAULT_LIMIT,
	.check = check_listing,
	.run = list_calls,
};

const struct command insns_command = {
	.name = "insns",
	.summary = "list instructions, with symbols and source lines",
	.usage = USAGE,
	.about =
		"List the last 100 instructions that the crashing thread or CPU completed.  One\n"
		"that faulted did not complete; 'ptconvert report' shows it.  --values adds what\n"
		"each read and wrote: ~ marks a value that is likely, and ? one that is unknown.\n",
	.examples = "  ptconvert insns core --last 20\n"
		    "  ptconvert insns core --tid 1863 --count\n",
	.options = OPTIONS,
	.default_limit = DEFAULT_LIMIT,
	.check = check_listing,
	.run = list_instructions,
};
