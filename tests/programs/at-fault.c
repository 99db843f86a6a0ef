// SPDX-License-Identifier: GPL-2.0
/*
 * at-fault FILE COMMAND...: run the command up to its first SIGSEGV, save its trace with
 * "ptsnap snapshot -o FILE", and kill it.  So it leaves no core, and wakes no core handler.
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t start(char **command, int traced)
{
	pid_t child = fork();

	if (child)
		return child;
	if (traced)
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
	execvp(command[0], command);
	err(1, "%s", command[0]);
}

int main(int argc, char **argv)
{
	char pid[16];
	pid_t child;
	int status;

	if (argc < 3)
		return 2;
	child = start(argv + 2, 1);
	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status) &&
	       WSTOPSIG(status) != SIGSEGV)
		ptrace(PTRACE_CONT, child, NULL,
		       WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status));
	if (!WIFSTOPPED(status))
		errx(1, "%s did not fault", argv[2]);

	snprintf(pid, sizeof(pid), "%d", child);
	waitpid(start((char *[]){ "ptsnap", "snapshot", "-o", argv[1], pid, NULL }, 0), &status, 0);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	return !!status;
}
