// SPDX-License-Identifier: GPL-2.0
/* single-step PROGRAM: print the address of each instruction that it completes. */
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	long pending = 0;
	pid_t child;
	int status;

	if (argc != 2)
		return 2;
	child = fork();
	if (!child) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execv(argv[1], argv + 1);
		_exit(1);
	}
	waitpid(child, &status, 0);

	while (WIFSTOPPED(status) && WSTOPSIG(status) != SIGSEGV) {
		long address = ptrace(PTRACE_PEEKUSER, child, offsetof(struct user, regs.rip),
				      NULL);

		if (ptrace(PTRACE_SINGLESTEP, child, NULL, pending) ||
		    waitpid(child, &status, 0) < 0)
			return 1;
		/* Neither a signal's arrival nor the entry to its handler runs anything. */
		if (!pending && WIFSTOPPED(status) && WSTOPSIG(status) == SIGTRAP)
			printf("%lx\n", address);
		pending = WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
	}
	if (!WIFSTOPPED(status))
		return 1;
	kill(child, SIGKILL);
	return 0;
}
