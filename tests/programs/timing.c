// SPDX-License-Identifier: GPL-2.0
/* "timing linger" or "timing turns": programs whose traces depend on PT's timing packets. */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_SECOND 1000000000L
#define MAX_PIECES 1024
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

/* Stay in the kernel, without sleeping, for at least @ns.  Each read takes @count buffers. */
static void stay_in_kernel(long ns, int count)
{
	static char buffer[1 << 16];
	struct iovec pieces[MAX_PIECES];
	int fd = open("/dev/zero", O_RDONLY);

	for (int i = 0; i < count; i++)
		pieces[i] = (struct iovec){ buffer, sizeof(buffer) };
	for (long end = now() + ns; now() < end;)
		if (readv(fd, pieces, count) < 0)
			err(1, "/dev/zero");
	close(fd);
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
			stay_in_kernel(NS_PER_TURN, 1);
		take_turn();
		stay_in_kernel(NS_PER_TURN, 1);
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
		stay_in_kernel(NS_PER_SECOND, MAX_PIECES);
	} else {
		pthread_create(&second, NULL, play, NULL);
		play(&second);
	}
	asm volatile("movl $1, (%0)" : : "r"(nowhere) : "memory");
	return 0;
}
