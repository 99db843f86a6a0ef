// SPDX-License-Identifier: GPL-2.0
/* ptsnap status: what the module and our ftrace instance hold. */
#include <pwd.h>
#include <unistd.h>

#include "base/message.h"
#include "command.h"
#include "instance.h"
#include "perffs.h"
#include "recording/skip_reason.h"
#include "sysfile.h"

#define MIB (1024.0 * 1024.0)

static void print_file(const struct perffs_file *file, unsigned int state)
{
	const struct passwd *owner = getpwuid(file->owner);
	char path[32], name[32] = "(kernel)";

	if (state & PTSNAP_STATE_MACHINE)
		strcpy(name, "(kernel and every process)");
	if (!file->is_cpu) {
		snprintf(path, sizeof(path), "/proc/%d/comm", file->number);
		sysfile_line(path, name, sizeof(name));
	}
	printf("%-40s ", file->name);
	if (owner)
		printf("%-10s ", owner->pw_name);
	else
		printf("%-10u ", file->owner);
	put_text(name, stdout);
	putchar('\n');
}

static void print_skipped(const struct ptsnap_status *status)
{
	u64 total = 0;

	for (u32 skip = 0; skip < PTSNAP_NR_SKIPS; skip++)
		total += status->skipped[skip];
	printf("skipped:  %" PRIu64
	       " tasks since the module was loaded, %llu of yours still running\n",
	       total, status->waiting);
	for (u32 skip = 0; skip < PTSNAP_NR_SKIPS; skip++)
		if (status->skipped[skip])
			printf("  %llu because %s\n", status->skipped[skip],
			       skip_reason_text(skip));
}

int command_status(int argc, char **argv)
{
	static const struct option none[] = { {} };
	struct ptsnap_status status;
	struct perffs_list list;
	unsigned int state;
	size_t cpus = 0;
	int perffs;

	next_option(argc, argv, ":", none);
	if (optind < argc)
		usage_error("status takes no arguments");
	if (instance_exists()) {
		printf("ftrace:   %zu events, in the instance " INSTANCE_NAME "\n",
		       instance_count_events());
		if (!perffs_is_loaded())
			return STATUS_WHOLE;
	}
	perffs = perffs_open();
	status = perffs_status(perffs);
	state = perffs_state(perffs);
	list = perffs_list();

	array_for_each(file, &list.files) {
		print_file(file, state);
		cpus += file->is_cpu;
	}
	printf("recorded: %zu tasks, %zu CPUs\n", list.files.count - cpus, cpus);
	if (state & PTSNAP_STATE_LENT)
		puts("lent:     the CPUs are recorded again once the borrower lets go of PT");
	printf("memory:   %.1f of %.0f MiB", (double)status.used / MIB,
	       (double)status.budget / MIB);
	if (status.user_budget)
		printf("; yours, %.1f of %.0f MiB", (double)status.user_used / MIB,
		       (double)status.user_budget / MIB);
	putchar('\n');
	print_skipped(&status);
	if (perffs_is_frozen())
		puts("frozen:   " FROZEN_ADVICE);
	free(list.files.items);
	return STATUS_WHOLE;
}
