// SPDX-License-Identifier: GPL-2.0
/*
 * tenant WAY [ARGUMENT...]: a program that shares its CPUs' traces with others.
 *
 *   slept    threads sleep or exit, and so many seconds later one crashes
 *   rights   it starts as root, and crashes as another user
 *   wild     it calls an address in the kernel's half
 *   many     so many children crash at once
 *   migrate  it runs a command, moves it from CPU to CPU, and prints how often
 */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define LANDMARK(name)            \
	static void name(void)    \
	{                         \
		asm volatile(""); \
	}

LANDMARK(before_sleep)
LANDMARK(after_sleep)
LANDMARK(long_ago)
LANDMARK(farewell)
LANDMARK(as_root)
LANDMARK(as_user)

static void crash_here(void)
{
	asm volatile("movl $1, 0" : : : "memory");
}

static void *sleep_for_ever(void *unused)
{
	long_ago();
	pause();
	return unused;
}

static void *leave(void *unused)
{
	farewell();
	return unused;
}

static void crash_after_sleep(long seconds)
{
	pthread_t thread;

	pthread_create(&thread, NULL, sleep_for_ever, NULL);
	pthread_create(&thread, NULL, leave, NULL);
	pthread_join(thread, NULL);
	before_sleep();
	sleep(seconds);
	after_sleep();
	crash_here();
}

static void crash_as_user(void)
{
	as_root();
	if (setuid(1000) || prctl(PR_SET_DUMPABLE, 1))
		exit(1);
	as_user();
	crash_here();
}

static void call_kernel_half(void)
{
	void (*volatile function)(void) = (void (*)(void))0xffffffff81234567;

	function();
	asm volatile("");
}

static void crash_together(long count)
{
	int gate[2];
	char byte;

	if (pipe(gate))
		exit(1);
	while (count--) {
		if (fork())
			continue;
		close(gate[1]);
		before_sleep();
		if (!read(gate[0], &byte, 1))
			crash_here();
	}
	close(gate[1]);
	while (wait(NULL) > 0)
		;
}

static void migrate(char **command)
{
	pid_t child = fork();
	long moves = 0;
	cpu_set_t set;

	if (!child)
		_exit(execvp(command[0], command));
	while (!waitpid(child, NULL, WNOHANG)) {
		CPU_ZERO(&set);
		CPU_SET(moves % 2, &set);
		moves += !sched_setaffinity(child, sizeof(set), &set);
		usleep(2000);
	}
	printf("%ld\n", moves);
}

int main(int argc, char **argv)
{
	const char *way = argc > 1 ? argv[1] : "";
	long number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	if (!strcmp(way, "slept"))
		crash_after_sleep(number);
	else if (!strcmp(way, "rights"))
		crash_as_user();
	else if (!strcmp(way, "wild"))
		call_kernel_half();
	else if (!strcmp(way, "many"))
		crash_together(number);
	else if (!strcmp(way, "migrate") && argc > 2)
		migrate(argv + 2);
	else
		return 2;
	return 0;
}
