// SPDX-License-Identifier: GPL-2.0
/* ptsnap stop: end the recording of whole process trees. */
#include <errno.h>
#include <sys/ioctl.h>

#include "base/message.h"
#include "command.h"
#include "perffs.h"

static bool stop_process(int perffs, int pid)
{
	struct ptsnap_tree tree = { .pid = pid };
	int stopped = ioctl(perffs, PTSNAP_IOC_STOP, &tree);

	if (stopped < 0)
		complain("cannot stop recording process %d: %m; see 'ptsnap status'", pid);
	else if (!stopped)
		complain("process %d is in no recording of yours; see 'ptsnap status'", pid);
	return stopped > 0;
}

int command_stop(int argc, char **argv)
{
	static const struct option options[] = {
		{ "all", no_argument, NULL, 'a' },
		{ "pid", required_argument, NULL, 'p' },
		{},
	};
	struct ptsnap_tree everything = { .flags = PTSNAP_TREE_ALL };
	int option, perffs, status = STATUS_WHOLE;
	ARRAY(int) pids = {};
	bool all = false;

	while ((option = next_option(argc, argv, ":ap:", options)) != -1) {
		if (option == 'p')
			*array_push(&pids) = parse_pid(optarg);
		else
			all = true;
	}
	while (optind < argc)
		*array_push(&pids) = parse_pid(argv[optind++]);
	if (all == !!pids.count)
		usage_error("stop takes either process ids or -a");

	perffs = perffs_open();
	if (all && ioctl(perffs, PTSNAP_IOC_STOP, &everything) < 0) {
		complain("cannot stop: %m; remove the files in " PERFFS_PATH " instead");
		status = STATUS_FAILED;
	}
	array_for_each(pid, &pids)
		if (!stop_process(perffs, *pid))
			status = STATUS_FAILED;
	free(pids.items);
	return status;
}
