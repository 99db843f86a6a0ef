// SPDX-License-Identifier: GPL-2.0
/* "timing linger|doze|turns": programs whose traces depend on PT's timing packets. */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_SECOND 1000000000L
#define MAX_PIECES 1024
#define PIPE_SIZE (16 << 20)
#define TURNS 50
#define NS_PER_TURN 200000

static int *nowhere;
static int turn;

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

/* Spend @ns on short system calls that do not sleep. */
static void stay_in_kernel(long ns)
{
	static char buffer[1 << 16];
	int fd = open("/dev/zero", O_RDONLY);

	for (long end = now() + ns; now() < end;)
		if (read(fd, buffer, sizeof(buffer)) < 0)
			err(1, "/dev/zero");
	close(fd);
}

static void interrupt(int signal __attribute__((unused)))
{
}

/* Spend a second in one system call that does not sleep.  The signal ends it. */
static void linger(void)
{
	static char buffer[2 << 20];
	struct iovec pieces[MAX_PIECES];

	for (int i = 0; i < MAX_PIECES; i++)
		pieces[i] = (struct iovec){ buffer, sizeof(buffer) };
	signal(SIGALRM, interrupt);
	alarm(1);
	if (readv(open("/dev/urandom", O_RDONLY), pieces, MAX_PIECES) < 0)
		err(1, "/dev/urandom");
}

/* Work for some timer ticks in one system call, and then sleep in it for ever. */
static void doze(void)
{
	static char buffer[2 * PIPE_SIZE];
	int ends[2];

	if (pipe(ends) || fcntl(ends[1], F_SETPIPE_SZ, PIPE_SIZE) < 0 ||
	    write(ends[1], buffer, sizeof(buffer)) < 0)
		err(1, "pipe");
}

static void late_call(void)
{
	asm volatile("");
}

static void early_call(void)
{
	asm volatile("");
}

static void take_turn(void)
{
	asm volatile("");
}

/* The threads never sleep, so no context switch gives their traces a timestamp. */
static void *play(void *first)
{
	for (int mine = !first; mine < 2 * TURNS; mine += 2) {
		while (__atomic_load_n(&turn, __ATOMIC_ACQUIRE) != mine)
			stay_in_kernel(NS_PER_TURN);
		take_turn();
		stay_in_kernel(NS_PER_TURN);
		__atomic_store_n(&turn, mine + 1, __ATOMIC_RELEASE);
	}
	if (!first)
		pause();
	while (__atomic_load_n(&turn, __ATOMIC_ACQUIRE) != 2 * TURNS)
		sched_yield();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t second;

	if (argc == 2 && !strcmp(argv[1], "linger")) {
		early_call();
		linger();
		late_call();
	} else if (argc == 2 && !strcmp(argv[1], "doze")) {
		doze();
	} else {
		pthread_create(&second, NULL, play, NULL);
		play(&second);
	}
	asm volatile("movl $1, (%0)" : : "r"(nowhere) : "memory");
	return 0;
}
