/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BASE_PARALLEL_H
#define PTSNAP_BASE_PARALLEL_H

#include "base/base.h"

/* By default there is a thread for each CPU that we may run on. */
void parallel_set_limit(u64 threads);
size_t parallel_width(void);

/* Call @work for each index below @count, in any order, and return when all are done. */
void parallel_for(size_t count, void (*work)(void *context, size_t index), void *context);

/* The same in halves: idle threads begin at once, and the caller joins them when it is ready. */
struct team;

struct team *parallel_begin(size_t count, void (*work)(void *context, size_t index), void *context);

/* Unless the work is still @wanted, what nobody has begun is left undone. */
void parallel_end(struct team *team, bool wanted);

/* Held by @work around anything that is loaded or cached on first use.  It nests. */
void parallel_lock(void);
void parallel_unlock(void);

#endif
