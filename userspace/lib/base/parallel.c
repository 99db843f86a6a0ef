// SPDX-License-Identifier: GPL-2.0
/* Threads are started for each loop, and take its indexes from one shared counter. */
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/queue.h>
#include <sys/resource.h>

#include "base/alloc.h"
#include "base/parallel.h"

#define MAX_THREADS 64

/* The usual 'ulimit -s'.  libdw alone takes over 128 KiB to read a table of lines. */
#define STACK_SIZE (8 << 20)

#define HEAP_RESERVE (16 << 20)
#define MAX_HEAP_BLOCK (2 << 20)

struct team {
	void (*work)(void *context, size_t index);
	void *context;
	size_t count;
	size_t next;
	size_t started;
	pthread_t threads[MAX_THREADS];
	LIST_ENTRY(team) link; /* in background_teams */
};

static pthread_mutex_t lock;
static u64 limit = MAX_THREADS;
static size_t helpers; /* threads at work in all teams, not counting the main one */
static LIST_HEAD(, team) background_teams; /* begun and not yet ended; under the lock */

static void __attribute__((constructor)) make_lock(void)
{
	pthread_mutexattr_t nesting;

	pthread_mutexattr_init(&nesting);
	pthread_mutexattr_settype(&nesting, PTHREAD_MUTEX_RECURSIVE);
	pthread_mutex_init(&lock, &nesting);
}

struct main_call {
	int (*run)(int argc, char **argv);
	int argc;
	char **argv;
	sigset_t blocked;
	int status;
};

static void *call_main(void *context)
{
	struct main_call *call = context;

	pthread_sigmask(SIG_SETMASK, &call->blocked, NULL);
	call->status = call->run(call->argc, call->argv);
	return NULL;
}

static bool is_limited(int resource)
{
	struct rlimit set;

	return !getrlimit(resource, &set) && set.rlim_cur != RLIM_INFINITY;
}

static void tune_malloc(void)
{
	/* malloc() would set 64 MiB of addresses aside for each thread. */
	if (is_limited(RLIMIT_AS)) {
		mallopt(M_ARENA_MAX, 1);
	} else if (!is_limited(RLIMIT_DATA)) {
		/* A thread's heap would grow by one page for each system call. */
		mallopt(M_TOP_PAD, HEAP_RESERVE);
		mallopt(M_MMAP_THRESHOLD, MAX_HEAP_BLOCK);
	}
}

int parallel_run_main(int (*run)(int argc, char **argv), int argc, char **argv)
{
	struct main_call call = { run, argc, argv };
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t all;

	tune_malloc();
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	pthread_setattr_default_np(&attributes);
	pthread_attr_destroy(&attributes);

	/* A signal's handler must interrupt the work, and not run beside it. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &call.blocked);
	if (pthread_create(&thread, NULL, call_main, &call))
		call_main(&call);
	else
		pthread_join(thread, NULL);
	return call.status;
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

/* Failing to start a thread is no error: the others, or the caller, do its share. */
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

static void join_helpers(struct team *team)
{
	while (team->started)
		pthread_join(team->threads[--team->started], NULL);
}

static void finish(struct team *team)
{
	take_work(team);
	join_helpers(team);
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

	parallel_lock();
	LIST_INSERT_HEAD(&background_teams, team, link);
	parallel_unlock();
	start_helpers(team, min_u64(count, MAX_THREADS));
	return team;
}

void parallel_end(struct team *team, bool wanted)
{
	if (!wanted)
		__atomic_store_n(&team->next, team->count, __ATOMIC_RELAXED);
	finish(team);
	parallel_lock();
	LIST_REMOVE(team, link);
	parallel_unlock();
	free(team);
}

/* Not under the lock, which a helper may need.  Background work begins and ends no team. */
void parallel_join_all(void)
{
	for (struct team *team = LIST_FIRST(&background_teams); team; team = LIST_NEXT(team, link))
		join_helpers(team);
}

void parallel_lock(void)
{
	pthread_mutex_lock(&lock);
}

void parallel_unlock(void)
{
	pthread_mutex_unlock(&lock);
}
