// SPDX-License-Identifier: GPL-2.0
/* ptconvert calls and ptconvert insns, which take the same options. */
#include "base/progress.h"
#include "calls/count.h"
#include "command.h"
#include "write/text/listing.h"

#define OPTIONS (TAKES(TID) | TAKES(CPU) | TAKES(LAST) | TAKES(ALL) | TAKES(COUNT))
#define USAGE "FILE [--tid T | --cpu N] [--last N | --all] [--count]"
#define DEFAULT_LIMIT 100

typedef u64 (*count_fn)(struct recording *recording, const struct stream *stream, int tid);
typedef void (*list_fn)(struct listing *listing, u64 limit);

static bool run_listing(struct recording *recording, const struct job *job, count_fn count,
			list_fn list)
{
	struct selection selection = job_select(recording, job);
	struct listing *listing = xzalloc(sizeof(*listing));
	u64 total = 0;

	array_for_each(stream, &selection.streams) {
		*listing = (struct listing){ recording, *stream, job->tid, stdout, .last_tid = -1 };
		if (job->count) {
			total += count(recording, *stream, job->tid);
			continue;
		}
		if (selection.streams.count > 1)
			listing_note(listing, "%s", (*stream)->name);
		list(listing, job->limit);
	}
	progress_clear();
	if (job->count && selection.streams.count)
		printf("%" PRIu64 "\n", total);
	free(listing);
	free(selection.streams.items);
	return selection.streams.count;
}

static bool list_calls(struct recording *recording, const struct job *job)
{
	return run_listing(recording, job, count_calls, listing_calls);
}

static bool list_instructions(struct recording *recording, const struct job *job)
{
	return run_listing(recording, job, count_instructions, listing_instructions);
}

const struct command calls_command = {
	.name = "calls",
	.summary = "list calls as an indented tree, with times",
	.usage = USAGE,
	.about =
		"List the last 100 calls of the thread or CPU that crashed, inside their callers.\n"
		"A line has its time in seconds since boot and, if it returns, its duration.\n",
	.examples = "  ptconvert calls core\n"
		    "  ptconvert calls vmcore --cpu 1 --all | less\n",
	.options = OPTIONS,
	.default_limit = DEFAULT_LIMIT,
	.check = job_check_selection,
	.run = list_calls,
};

const struct command insns_command = {
	.name = "insns",
	.summary = "list instructions, with symbols and source lines",
	.usage = USAGE,
	.about = "List the last 100 instructions that the crashing thread or CPU completed.  One\n"
		 "that faulted did not complete; 'ptconvert report' shows it.\n",
	.examples = "  ptconvert insns core --last 20\n"
		    "  ptconvert insns core --tid 1863 --count\n",
	.options = OPTIONS,
	.default_limit = DEFAULT_LIMIT,
	.check = job_check_selection,
	.run = list_instructions,
};
