// SPDX-License-Identifier: GPL-2.0
/* Using the cores that are there.  How work is cut up never depends on how many that is. */
#include <pthread.h>
#include <sched.h>

#include "base/alloc.h"
#include "base/parallel.h"

#define MAX_THREADS 64

struct team {
	void (*work)(void *context, size_t index);
	void *context;
	size_t count;
	size_t next;
	size_t started;
	pthread_t threads[MAX_THREADS];
};

static pthread_mutex_t lock;
static u64 limit = MAX_THREADS;
static size_t helpers; /* threads at work, in all teams, besides the first */

static void __attribute__((constructor)) make_lock(void)
{
	pthread_mutexattr_t nesting;

	pthread_mutexattr_init(&nesting);
	pthread_mutexattr_settype(&nesting, PTHREAD_MUTEX_RECURSIVE);
	pthread_mutex_init(&lock, &nesting);
}

void parallel_set_limit(u64 threads)
{
	limit = min_u64(threads, MAX_THREADS);
}

size_t parallel_width(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) ? limit : min_u64(CPU_COUNT(&cpus), limit);
}

static void take_work(struct team *team)
{
	size_t index;

	while ((index = __atomic_fetch_add(&team->next, 1, __ATOMIC_RELAXED)) < team->count)
		team->work(team->context, index);
}

static void *help(void *team)
{
	take_work(team);
	__atomic_sub_fetch(&helpers, 1, __ATOMIC_RELAXED);
	return NULL;
}

/* If a thread cannot be had, the others do its share. */
static void start_helpers(struct team *team, size_t wanted)
{
	size_t width = parallel_width();

	for (; team->started < wanted; team->started++) {
		if (__atomic_add_fetch(&helpers, 1, __ATOMIC_RELAXED) >= width ||
		    pthread_create(&team->threads[team->started], NULL, help, team)) {
			__atomic_sub_fetch(&helpers, 1, __ATOMIC_RELAXED);
			return;
		}
	}
}

static void finish(struct team *team)
{
	take_work(team);
	while (team->started)
		pthread_join(team->threads[--team->started], NULL);
}

void parallel_for(size_t count, void (*work)(void *context, size_t index), void *context)
{
	struct team team = { work, context, count };

	start_helpers(&team, min_u64(count - !!count, MAX_THREADS));
	finish(&team);
}

struct team *parallel_begin(size_t count, void (*work)(void *context, size_t index), void *context)
{
	struct team *team = xmemdup(&(struct team){ work, context, count }, sizeof(*team));

	start_helpers(team, min_u64(count, MAX_THREADS));
	return team;
}

void parallel_end(struct team *team, bool wanted)
{
	if (!wanted)
		__atomic_store_n(&team->next, team->count, __ATOMIC_RELAXED);
	finish(team);
	free(team);
}

void parallel_lock(void)
{
	pthread_mutex_lock(&lock);
}

void parallel_unlock(void)
{
	pthread_mutex_unlock(&lock);
}
