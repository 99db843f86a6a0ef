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
};

static pthread_mutex_t lock;
static u64 limit = MAX_THREADS;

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

static void *take_work(void *data)
{
	struct team *team = data;
	size_t index;

	while ((index = __atomic_fetch_add(&team->next, 1, __ATOMIC_RELAXED)) < team->count)
		team->work(team->context, index);
	return NULL;
}

void parallel_for(size_t count, void (*work)(void *context, size_t index), void *context)
{
	size_t started = 0, wanted = min_u64(count, parallel_width());
	struct team team = { work, context, count };
	pthread_t threads[MAX_THREADS];

	/* If a thread cannot be had, the others do its share. */
	while (started + 1 < wanted && !pthread_create(&threads[started], NULL, take_work, &team))
		started++;
	take_work(&team);
	while (started)
		pthread_join(threads[--started], NULL);
}

void parallel_lock(void)
{
	pthread_mutex_lock(&lock);
}

void parallel_unlock(void)
{
	pthread_mutex_unlock(&lock);
}
