// SPDX-License-Identifier: GPL-2.0
/* Something for perf to record.  Each argument names a step to take. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char **later_steps;

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void sort_numbers(void)
{
	int numbers[40];

	for (int i = 0; i < 40; i++)
		numbers[i] = i * 7919 % 101;
	qsort(numbers, 40, sizeof(int), compare);
}

static void sort_often(void)
{
	for (int i = 0; i < 60; i++)
		sort_numbers();
}

/* To CPU 0 and CPU 1 in turn. */
static void move(void)
{
	static int moves;
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(moves++ % 2, &set);
	sched_setaffinity(0, sizeof(set), &set);
}

static void migrate(void)
{
	for (int i = 0; i < 4; i++) {
		move();
		sort_numbers();
	}
}

static void read_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
}

/* Tests sample this system call, which nothing else here makes. */
static void mark(void)
{
	getpgid(0);
}

static void *in_thread(void *unused)
{
	migrate();
	mark();
	return unused;
}

static void start_thread(void)
{
	pthread_t thread;

	if (!pthread_create(&thread, NULL, in_thread, NULL))
		pthread_join(thread, NULL);
}

static void in_child(void)
{
	migrate();
	mark();
}

static void start_child(void)
{
	if (!fork()) {
		in_child();
		_exit(0);
	}
	wait(NULL);
}

/* The same program at other addresses, which takes the steps that remain. */
static void start_again(void)
{
	execv("/proc/self/exe", later_steps);
}

/* Through the FIFOs of "perf record --control fifo:control,answer". */
static void tell_perf(const char *command)
{
	int control = open("control", O_WRONLY), answer = open("answer", O_RDONLY);
	char text[16];

	if (write(control, command, strlen(command)) < 0 || read(answer, text, sizeof(text)) < 0)
		exit(1);
	close(control);
	close(answer);
}

/* perf answers first and acts afterwards, so ask again. */
static void take_snapshot(void)
{
	tell_perf("snapshot\n");
	tell_perf("ping\n");
}

static void stop_perf(void)
{
	kill(getppid(), SIGSTOP);
}

static void continue_perf(void)
{
	kill(getppid(), SIGCONT);
	tell_perf("ping\n");
	tell_perf("ping\n");
}

/* The kernel patches its scheduler. */
static void flip_key(void)
{
	static char on = '0';
	int fd = open("/proc/sys/kernel/sched_schedstats", O_WRONLY);

	on ^= 1;
	if (write(fd, &on, 1) < 0)
		exit(1);
	close(fd);
}

static const struct {
	const char *name;
	void (*take)(void);
} steps[] = {
	{ "sort", sort_numbers },   { "long", sort_often },
	{ "migrate", migrate },	    { "move", move },
	{ "clock", read_clock },    { "mark", mark },
	{ "thread", start_thread }, { "fork", start_child },
	{ "exec", start_again },    { "snapshot", take_snapshot },
	{ "stop", stop_perf },	    { "continue", continue_perf },
	{ "key", flip_key },
};

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		later_steps = argv + i;
		for (size_t j = 0; j < sizeof(steps) / sizeof(steps[0]); j++)
			if (!strcmp(argv[i], steps[j].name))
				steps[j].take();
	}
	return 0;
}
