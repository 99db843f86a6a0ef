// SPDX-License-Identifier: GPL-2.0
/* ptconvert report: how the crash happened. */
#include "base/progress.h"
#include "command.h"
#include "decode/flow.h"
#include "report/print_json.h"
#include "report/print_text.h"

static bool print_report(struct recording *recording, const struct job *job)
{
	struct report_options options = { .whole = !job->limit };
	struct report report;

	if (job->tid >= 0 || job->cpu >= 0) {
		options.first = job_stream(recording, job);
		if (!options.first)
			return false;
	}
	report_make(&report, recording, &options);
	array_for_each(decoded, &report.streams)
		array_for_each(gap, &decoded->gaps)
			if (gap->is_loss)
				flow_miss(recording, decoded->stream, gap->problem);
	progress_clear();
	if (job->json)
		report_print_json(&report, stdout);
	else
		report_print_text(&report, false, stdout);
	report_release(&report);
	return true;
}

const struct command report_command = {
	.name = "report",
	.summary = "say how the crash happened",
	.usage = "FILE [--json] [--tid T | --cpu N] [--all]",
	.about = "Show the fault, what led to it, a backtrace that is rebuilt from calls and\n"
		 "returns, the last calls, and what the other threads or CPUs were doing.  Of a\n"
		 "trace over 1 MiB only the end is decoded, unless --all is given.\n",
	.examples = "  ptconvert report core\n"
		    "  coredumpctl dump | ptconvert report -\n"
		    "  ptconvert report vmcore --cpu 3\n"
		    "  ptconvert report core --json | jq -r .signature\n",
	.options = TAKES(JSON) | TAKES(TID) | TAKES(CPU) | TAKES(ALL),
	.default_limit = 1,
	.check = job_check_selection,
	.run = print_report,
};
