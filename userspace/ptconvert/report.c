// SPDX-License-Identifier: GPL-2.0
/* ptconvert report: how the crash happened. */
#include "base/message.h"
#include "base/progress.h"
#include "cause/cause.h"
#include "command.h"
#include "decode/flow.h"
#include "report/groups.h"
#include "report/print_json.h"
#include "report/print_text.h"
#include "report/subject.h"

static void make_report(struct report *report, struct recording *recording,
			const struct report_options *options)
{
	report_make(report, recording, options);
	array_for_each(decoded, &report->streams)
		array_for_each(gap, &decoded->gaps)
			if (gap->is_loss && !decoded->task)
				flow_miss(recording, decoded->stream, gap->problem);
	progress_clear();
}

static bool print_report(struct recording *recording, const struct job *job)
{
	const struct report_options options = { job->tid >= 0 || job->cpu >= 0, job->tid, job->cpu,
						.whole = !job->limit };
	struct report report;

	if (options.has_choice && !subject_exists(recording, job->tid, job->cpu) &&
	    !job_stream(recording, job))
		return false;
	make_report(&report, recording, &options);
	cause_find(&report, options.whole);
	if (job->json)
		report_print_json(&report, stdout);
	else
		report_print_text(&report, options.whole ? REPORT_WHOLE : REPORT_USUAL, stdout);
	report_release(&report);
	return true;
}

/* One dump is in memory at a time.  One that cannot be read makes the output partial. */
static enum status print_groups(const struct job *job)
{
	enum status status = STATUS_WHOLE;
	struct groups groups = {};

	for (size_t i = 0; i < job->nr_paths; i++) {
		struct recording *recording;
		struct report report;

		progress_begin("reading", 0);
		recording = input_read(job->paths[i], &job->input);
		if (!recording) {
			*array_push(&groups.unread) = job->paths[i];
			continue;
		}
		make_report(&report, recording, &(struct report_options){ .only_first = true });
		groups_add(&groups, job->paths[i], &report);
		report_release(&report);
		if (job_finish(recording, true) != STATUS_WHOLE)
			status = STATUS_PARTIAL;
	}
	progress_clear();
	groups_print(&groups, job->json, stdout);
	if (groups.unread.count)
		status = STATUS_PARTIAL;
	if (!groups.all.count || !output_is_whole())
		status = STATUS_FAILED;
	groups_release(&groups);
	return status;
}

static void check_report(const struct job *job)
{
	job_check_selection(job);
	if (job->nr_paths > 1 && (job->tid >= 0 || job->cpu >= 0))
		usage_error("--tid and --cpu choose within one dump; give only that one");
}

const struct command report_command = {
	.name = "report",
	.summary = "say how the crash happened",
	.usage = "FILE... [--json] [--tid T | --cpu N] [--all]",
	.about = "Show the fault, what led to it, a backtrace that is rebuilt from calls and\n"
		 "returns and completed from the saved stack, the last calls, and what the other\n"
		 "threads or CPUs were doing.  --all also shows the frames that are folded.\n"
		 "Given several dumps, group them by signature.\n",
	.examples = "  ptconvert report core\n"
		    "  coredumpctl dump | ptconvert report -\n"
		    "  ptconvert report vmcore --cpu 3\n"
		    "  ptconvert report core --json | jq -r .signature\n"
		    "  ptconvert report /var/crash/core.*\n",
	.options = TAKES(JSON) | TAKES(TID) | TAKES(CPU) | TAKES(ALL),
	.default_limit = 1,
	.check = check_report,
	.run = print_report,
	.run_many = print_groups,
};
