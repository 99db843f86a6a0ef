// SPDX-License-Identifier: GPL-2.0
/* ptconvert show: ftrace's events and the kernel's log, as text. */
#include "base/message.h"
#include "command.h"
#include "write/common/log_events.h"
#include "write/text/event_list.h"

static bool show(struct recording *recording, const struct job *job)
{
	const struct event_choice choice = { job->cpu, job->tid, job->limit };

	/* The log does not say which CPU printed a line. */
	if (job->cpu < 0)
		log_events_add(recording);
	if (!ftrace_has_events(&recording->ftrace)) {
		complain("%s: it holds no events of ftrace's; 'ptconvert calls' lists its PT",
			 recording->name);
		return false;
	}
	if (job->count)
		printf("%" PRIu64 "\n", event_list_count(recording, &choice));
	else
		event_list_print(recording, &choice, stdout);
	return true;
}

const struct command show_command = {
	.name = "show",
	.summary = "ftrace's events and the kernel's log",
	.usage = "FILE [--tid T] [--cpu N] [--last N | --all] [--count]",
	.about = "List the events of every ftrace instance, and the lines of the kernel's log, in\n"
		 "order of time.  All are listed unless --tid, --cpu or --last narrows them.\n",
	.examples = "  ptconvert show vmcore --last 100\n"
		    "  ptconvert show vmcore --cpu 3 | grep sched_switch\n",
	.options = TAKES(TID) | TAKES(CPU) | TAKES(LAST) | TAKES(ALL) | TAKES(COUNT),
	.run = show,
};
