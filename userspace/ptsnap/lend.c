// SPDX-License-Identifier: GPL-2.0
/* ptsnap lend: run one command, such as perf, with the PT unit that the recorded CPUs had. */
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/message.h"
#include "command.h"
#include "perffs.h"

/* Returns its exit status as a shell would.  The terminal's signals are for the command alone. */
static int run_and_wait(char **command)
{
	pid_t child = fork();
	int status;

	if (!child)
		_exit(become_command(command));
	signal(SIGINT, SIG_IGN);
	signal(SIGQUIT, SIG_IGN);
	if (child < 0 || waitpid(child, &status, 0) != child) {
		complain("cannot run %s: %m; try again", command[0]);
		return STATUS_FAILED;
	}
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int command_lend(int argc, char **argv)
{
	static const struct option none[] = { {} };
	int perffs, loan, status;

	next_option(argc, argv, "+:", none);
	if (optind == argc)
		usage_error("lend takes a command");
	perffs = perffs_open();
	if (perffs_is_frozen()) {
		complain("a loan discards the CPUs' traces, and " FROZEN_ADVICE);
		return STATUS_FAILED;
	}
	loan = ioctl(perffs, PTSNAP_IOC_LEND);
	if (loan < 0) {
		complain("cannot lend PT: %m; run as root");
		return STATUS_FAILED;
	}
	status = run_and_wait(argv + optind);
	close(loan);
	if (perffs_state(perffs) & PTSNAP_STATE_LENT)
		complain("somebody still has PT; recording goes on once they let go of it");
	return status;
}
