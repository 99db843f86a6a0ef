// SPDX-License-Identifier: GPL-2.0
/*
 * cost fork|syscall|switch|fault: print the nanoseconds that one of those takes.  In a
 * guest whose clock counts instructions, that is its cost in instructions.
 */
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define ROUNDS 1000

static int there[2], back[2];

static int fork_and_wait(void)
{
	pid_t child = fork();

	if (!child)
		_exit(0);
	return waitpid(child, NULL, 0) != child;
}

static int make_syscall(void)
{
	return syscall(SYS_getppid) < 0;
}

static void skip_fault(int signal __attribute__((unused)), siginfo_t *info __attribute__((unused)),
		       void *context)
{
	((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] += 3;
}

static int take_fault(void)
{
	asm volatile("movb $1, (%%rax)" : : "a"(0L) : "memory");
	return 0;
}

/* There and back: two context switches. */
static int ping(void)
{
	char byte = 0;

	return write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1;
}

static void start_echo(void)
{
	const struct sched_param lowest = { 1 };
	char byte;

	/* The fair scheduler's work depends on its history; this one's does not. */
	sched_setscheduler(0, SCHED_FIFO, &lowest);
	if (pipe(there) || pipe(back) || fork())
		return;
	close(there[1]);
	while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
		continue;
	_exit(0);
}

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

int main(int argc, char **argv)
{
	int (*action)(void) = fork_and_wait;
	long start = 0;

	if (argc > 1 && !strcmp(argv[1], "syscall"))
		action = make_syscall;
	if (argc > 1 && !strcmp(argv[1], "switch")) {
		action = ping;
		start_echo();
	}
	if (argc > 1 && !strcmp(argv[1], "fault")) {
		action = take_fault;
		sigaction(SIGSEGV,
			  &(struct sigaction){ .sa_sigaction = skip_fault, .sa_flags = SA_SIGINFO },
			  NULL);
	}
	/* The first rounds fill the caches, and the queue of what is freed later. */
	for (int round = -ROUNDS / 10; round < ROUNDS; round++) {
		if (!round)
			start = now();
		if (action())
			return 1;
	}
	printf("%ld\n", (now() - start) / ROUNDS);
	return 0;
}
