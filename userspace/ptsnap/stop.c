// SPDX-License-Identifier: GPL-2.0
/* ptsnap stop: end the recording of whole process trees, or of ftrace's events. */
#include <errno.h>
#include <sys/ioctl.h>

#include "base/message.h"
#include "command.h"
#include "instance.h"
#include "perffs.h"

static bool stop_process(int perffs, int pid)
{
	struct ptsnap_tree tree = { .pid = pid };
	int stopped = ioctl(perffs, PTSNAP_IOC_STOP, &tree);

	if (stopped < 0)
		complain("cannot stop recording process %d: %m; see 'ptsnap status'", pid);
	else if (!stopped && (perffs_state(perffs) & PTSNAP_STATE_MACHINE))
		complain(
			"the whole machine is recorded, and no process can be left out; see 'ptsnap stop -a'");
	else if (!stopped)
		complain("process %d is in no recording of yours; see 'ptsnap status'", pid);
	return stopped > 0;
}

static bool stop_events(void)
{
	if (instance_exists())
		return instance_remove();
	complain("no events of ftrace's are recorded, or you are not root; see 'ptsnap status'");
	return false;
}

static bool stop_everything(void)
{
	struct ptsnap_tree everything = { .flags = PTSNAP_TREE_ALL };
	bool had_events = instance_exists(), stopped = !had_events || instance_remove();

	if (had_events && !perffs_is_loaded())
		return stopped;
	if (ioctl(perffs_open(), PTSNAP_IOC_STOP, &everything) >= 0)
		return stopped;
	complain("cannot stop: %m; remove the files in " PERFFS_PATH " instead");
	return false;
}

int command_stop(int argc, char **argv)
{
	static const struct option options[] = {
		{ "all", no_argument, NULL, 'a' },
		{ "pid", required_argument, NULL, 'p' },
		{ "events", no_argument, NULL, 'e' },
		{},
	};
	bool all = false, events = false, stopped = true;
	ARRAY(int) pids = {};
	int option, perffs;

	while ((option = next_option(argc, argv, ":aep:", options)) != -1) {
		if (option == 'p')
			*array_push(&pids) = parse_pid(optarg);
		all |= option == 'a';
		events |= option == 'e';
	}
	while (optind < argc)
		*array_push(&pids) = parse_pid(argv[optind++]);
	if (all + events + !!pids.count != 1)
		usage_error("stop takes either process ids, or --events, or -a");
	if (!pids.count)
		return (all ? stop_everything() : stop_events()) ? STATUS_WHOLE : STATUS_FAILED;

	perffs = perffs_open();
	array_for_each(pid, &pids)
		stopped &= stop_process(perffs, *pid);
	free(pids.items);
	return stopped ? STATUS_WHOLE : STATUS_FAILED;
}
