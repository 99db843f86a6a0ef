// SPDX-License-Identifier: GPL-2.0
/* Takes a known path through itself, libc and the vDSO, and then stays alive. */
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

static __attribute__((noinline)) void look_at_the_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
}

/* Makes the file @path, to say that it has come this far. */
static __attribute__((noinline)) int wait_for_ever(const char *path)
{
	close(creat(path, 0600));
	return pause();
}

int main(int argc, char **argv)
{
	for (int i = 0; i < 3000; i++)
		look_at_the_clock();
	return argc != 2 || wait_for_ever(argv[1]);
}
