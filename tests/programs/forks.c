// SPDX-License-Identifier: GPL-2.0
/*
 * forks [twice]: run last_descendant(), which calls no library and ends in a crash.
 *
 * With an argument it runs in a grandchild, which never execs, and whose pid is printed.
 * Without, it runs in the process itself, and a single-step of that is the ground truth.
 */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static int *nowhere;

static unsigned int collatz_step(unsigned int number)
{
	return number % 2 ? 3 * number + 1 : number / 2;
}

static void last_descendant(void)
{
	unsigned int steps = 0;

	for (unsigned int start = 1; start < 50; start++)
		for (unsigned int number = start; number != 1; number = collatz_step(number))
			steps++;
	asm volatile("movl %0, (%1)" : : "r"(steps), "r"(nowhere) : "memory");
}

int main(int argc, char **argv __attribute__((unused)))
{
	for (int generation = 0; argc > 1 && generation < 2; generation++) {
		pid_t child = fork();

		if (!child)
			continue;
		if (generation)
			printf("%d\n", child);
		return wait(NULL) != child;
	}
	last_descendant();
	return 1;
}
