/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Running numbered pieces of work on several threads.  Callers cut their work up in the same
 * way however many threads there are, so that output never depends on the machine.
 */
#ifndef PTSNAP_BASE_PARALLEL_H
#define PTSNAP_BASE_PARALLEL_H

#include "base/base.h"

/* Call @run on a new thread.  Its stack, and every later thread's, does not depend on 'ulimit -s'. */
int parallel_run_main(int (*run)(int argc, char **argv), int argc, char **argv);

/* Use at most @threads at once, the caller's included. */
void parallel_set_limit(u64 threads);

/* How many threads can work at once: one for each CPU that we may run on, up to the limit. */
size_t parallel_width(void);

/* Call @work for each index below @count, in any order, and return when all are done. */
void parallel_for(size_t count, void (*work)(void *context, size_t index), void *context);

/* The threads that share one such loop. */
struct team;

/* Start a parallel_for() in the background, on whatever threads are spare. */
struct team *parallel_begin(size_t count, void (*work)(void *context, size_t index), void *context);

/*
 * Help @team to finish, wait for it, and free it.  Unless the work is still @wanted, the
 * pieces that no thread has begun are left undone.
 */
void parallel_end(struct team *team, bool wanted);

/*
 * Wait for the threads of every background team, so that the caller is the only thread and
 * may fork().  Each team still needs its parallel_end().  Do not call it from @work.
 */
void parallel_join_all(void);

/* One recursive lock, which @work holds around anything that is loaded or cached on first use. */
void parallel_lock(void);
void parallel_unlock(void);

#endif
