// SPDX-License-Identifier: GPL-2.0
/* ptconvert show: ftrace's events and the kernel's log, as text. */
#include "base/message.h"
#include "command.h"
#include "write/common/log_events.h"
#include "write/text/event_list.h"

/* The other boot's events come first, so they get what this boot's leave of the limit. */
static void show_previous_boot(struct recording *recording, struct event_choice choice)
{
	if (choice.limit) {
		choice.limit -= min_u64(choice.limit, event_list_count(recording, &choice));
		if (!choice.limit)
			return;
	}
	puts("# From another boot, on that boot's clock");
	event_list_print(recording->previous_boot, &choice, stdout);
	recording_take_losses(recording, recording->previous_boot);
	puts("# From the boot of the dump");
}

static bool show(struct recording *recording, const struct job *job)
{
	const struct event_choice choice = { job->cpu, job->tid, job->limit };
	const struct recording *previous = recording->previous_boot;

	/* The log does not say which CPU printed a line. */
	if (job->cpu < 0)
		log_events_add(recording);
	if (!ftrace_has_events(&recording->ftrace) && !previous) {
		complain("%s: it holds no events of ftrace's; 'ptconvert calls' lists its PT",
			 recording->name);
		return false;
	}
	if (job->count) {
		printf("%" PRIu64 "\n",
		       event_list_count(recording, &choice) +
			       (previous ? event_list_count(previous, &choice) : 0));
		return true;
	}
	if (previous)
		show_previous_boot(recording, choice);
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
