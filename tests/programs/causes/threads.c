// SPDX-License-Identifier: GPL-2.0
/* One thread makes the bad value, and another crashes on it. */
#include "causes.h"

struct settings {
	int *limit;
	int workers;
	unsigned int bucket;
	char label[16];
	int *quota;
};

static int limit = 100;
static struct settings *volatile current;
static long buckets[8];

static APART void set_up(void)
{
	struct settings *settings = calloc(1, sizeof(*settings));

	settings->limit = settings->quota = &limit;
	settings->workers = 4;
	current = settings;
}

static APART long use(const struct settings *settings)
{
	return *settings->limit / settings->workers + buckets[settings->bucket]++ +
	       *settings->quota;
}

static void crash_after(void (*work)(void), int exits)
{
	set_up();
	sink = use(current);
	in_thread(work, exits);
	chores(2);
	sink = use(current);
}

static APART void unload(void)
{
	current = NULL; /* guilty: thread_clears, thread_races */
	chores(2);
}

SCENE(thread_clears)
{
	crash_after(unload, 0);
}

static APART void retire(void)
{
	free(current); /* guilty: thread_frees, exited_thread_frees */
	sink = 0;
}

SCENE(thread_frees)
{
	crash_after(retire, 0);
}

SCENE(exited_thread_frees)
{
	crash_after(retire, 1);
}

static APART void stop_workers(void)
{
	current->workers = 0; /* guilty: thread_zeroes */
	chores(2);
}

SCENE(thread_zeroes)
{
	crash_after(stop_workers, 1);
}

static APART void relabel(void)
{
	static const char *volatile text = "a label of more than sixteen bytes";

	strcpy(current->label, text); /* guilty: thread_overflows */
	sink = 0;
}

SCENE(thread_overflows)
{
	crash_after(relabel, 0);
}

static void *unload_soon(void *unused)
{
	usleep(2000);
	for (unload();;)
		pause();
	return unused;
}

SCENE(thread_races)
{
	pthread_t thread;

	set_up();
	pthread_create(&thread, NULL, unload_soon, NULL);
	for (;; chores(1))
		sink = use(current);
}
