// SPDX-License-Identifier: GPL-2.0
/* busy THREADS GIGABYTES: each thread fills a default buffer; then it aborts, with that much mapped. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define ROUNDS 700

static pthread_barrier_t done;

static void *work(void *unused)
{
	char text[64];

	for (int i = 0; i < ROUNDS; i++)
		snprintf(text, sizeof(text), "%d %g", i, strtod("12.5e3", NULL) * i);
	pthread_barrier_wait(&done);
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	long threads = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
	long size = argc > 2 ? strtol(argv[2], NULL, 10) * 1000000000 : 0;
	pthread_attr_t small;
	pthread_t thread;
	char *memory;

	pthread_barrier_init(&done, NULL, threads + 1);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 64 << 10);
	for (long i = 0; i < threads; i++)
		pthread_create(&thread, &small, work, NULL);
	memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	for (long offset = 0; offset < size; offset += size / 100)
		memory[offset] = 1;
	pthread_barrier_wait(&done);
	abort();
}
