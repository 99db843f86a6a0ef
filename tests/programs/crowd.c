// SPDX-License-Identifier: GPL-2.0
/*
 * crowd WAY COUNT: crash in crash_here(), after so many threads or mappings.
 *
 *   exited   threads that have each called farewell() and exited
 *   last     threads that sleep; the last one crashes
 *   early    the same, but the second crashes, once all have started
 *   burst    threads that use up all memory and exit; one that started meanwhile crashes
 *   maps     executable mappings, which stay
 *   swap     two libraries at one address, and then mappings that come and go
 *   reload   the same, but a thread that exits loads the second, and so many more follow it
 *   unseen   the same, but threads that exit load both
 *   jit      generated code, which is rewritten in place
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096

static pthread_barrier_t started, released;
static void *library;

static void crash_here(void)
{
	asm volatile("movl $1, 0" : : : "memory");
}

static pthread_t start(void *(*function)(void *))
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 16);
	if (pthread_create(&thread, &small, function, NULL))
		errx(1, "no more threads");
	return thread;
}

static void *farewell(void *unused)
{
	return unused;
}

static void *wait_for_all(void *unused)
{
	pthread_barrier_wait(&started);
	return unused;
}

static void *sleep_for_ever(void *unused)
{
	wait_for_all(unused);
	pause();
	return unused;
}

static void before_waiting(void)
{
	asm volatile("");
}

static void *wait_and_crash(void *unused)
{
	before_waiting();
	wait_for_all(unused);
	crash_here();
	return unused;
}

static void *crash_when_released(void *unused)
{
	wait_for_all(unused);
	pthread_barrier_wait(&released);
	crash_here();
	return unused;
}

static void crowd(long count, long crashing)
{
	pthread_barrier_init(&started, NULL, count);
	for (long i = 1; i <= count; i++)
		start(i == crashing ? wait_and_crash : sleep_for_ever);
	pause();
}

static void burst(long count)
{
	pthread_t *threads = calloc(count, sizeof(*threads));

	pthread_barrier_init(&started, NULL, count + 2);
	pthread_barrier_init(&released, NULL, 2);
	for (long i = 0; i < count; i++)
		threads[i] = start(wait_for_all);
	sleep(1);
	start(crash_when_released);
	sleep(1);
	wait_for_all(NULL);
	while (count--)
		pthread_join(threads[count], NULL);
	free(threads);
	sleep(1);
	pthread_barrier_wait(&released);
	pause();
}

static void map_often(long count, void *place)
{
	int fd = open("/proc/self/exe", O_RDONLY);

	while (count--)
		if (mmap(place, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | (place ? MAP_FIXED : 0),
			 fd, PAGE) == MAP_FAILED)
			err(1, "mmap");
}

static void *load_first(void *unused)
{
	library = dlopen("libfirst.so", RTLD_NOW);
	return unused;
}

static void *load_second(void *unused)
{
	dlclose(library);
	library = dlopen("libsecond.so", RTLD_NOW);
	return unused;
}

static void called_back(void)
{
	asm volatile("");
}

static void call_library(const char *name)
{
	((void (*)(void (*)(void)))dlsym(library, name))(called_back);
}

static void replace_library(long count, int threads)
{
	/* The first thread's stack is reused, and so no other takes the library's place. */
	pthread_join(start(farewell), NULL);
	if (threads > 1)
		pthread_join(start(load_first), NULL);
	else
		load_first(NULL);
	call_library("first_library");
	if (threads)
		pthread_join(start(load_second), NULL);
	else
		load_second(NULL);
	call_library("second_library");
	if (!threads)
		map_often(count, (void *)0x10000000);
	while (threads && count--)
		pthread_join(start(farewell), NULL);
}

static volatile int access_level;

static void grant_access(void)
{
	access_level = 1;
}

static void deny_access(void)
{
	access_level = 2;
}

/* push %rax; call function; pop %rax; ret */
static void generate_and_run(char *code, void (*function)(void))
{
	int distance = (int)((char *)function - (code + 6));

	memcpy(code, "\x50\xe8....\x58\xc3", 9);
	memcpy(code + 2, &distance, sizeof(distance));
	((void (*)(void))code)();
}

static void jit(void)
{
	char *code = mmap((void *)(((long)jit & -PAGE) - (1 << 24)), PAGE,
			  PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	generate_and_run(code, grant_access);
	generate_and_run(code, deny_access);
	generate_and_run(code, crash_here);
}

int main(int argc, char **argv)
{
	const char *way = argc > 1 ? argv[1] : "";
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	if (!strcmp(way, "last") || !strcmp(way, "early"))
		crowd(count, *way == 'l' ? count : 2);
	if (!strcmp(way, "burst"))
		burst(count);
	if (!strcmp(way, "maps"))
		map_often(count, NULL);
	if (!strcmp(way, "swap") || !strcmp(way, "reload"))
		replace_library(count, *way == 'r');
	if (!strcmp(way, "unseen"))
		replace_library(count, 2);
	if (!strcmp(way, "jit"))
		jit();
	while (!strcmp(way, "exited") && count--)
		pthread_join(start(farewell), NULL);
	getppid();
	crash_here();
	return 1;
}
