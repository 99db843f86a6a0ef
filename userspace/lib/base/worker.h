/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A child process that runs a library which trusts its input, so that a crash or an endless
 * loop in the library costs only one request.  The caller puts a request into shared memory
 * and calls worker_run(), and the child leaves its answer there.  The child is forked at the
 * first request, and again after each death; it sees the caller's other memory as it was then.
 *
 * This contains accidents.  It is no sandbox: the child has all the caller's rights.
 */
#ifndef PTSNAP_BASE_WORKER_H
#define PTSNAP_BASE_WORKER_H

#include <sys/types.h>

#include "base/base.h"

enum worker_result {
	WORKER_DONE,
	WORKER_FAULTED, /* the child crashed, or ran out of memory */
	WORKER_TIMED_OUT, /* the child used up cpu_limit_ms */
	WORKER_NOT_STARTED, /* no child could be made; errno says why */
};

struct worker {
	void (*serve)(void *context, void *shared); /* runs in the child, once for each request */
	void *context;
	void *shared; /* the child can write anything here, so check all that is read back */
	size_t shared_size;
	u32 cpu_limit_ms; /* for one request; CPU time, so that a busy machine cannot exceed it */
	pid_t pid; /* 0 if there is no child */
	int socket;
};

/* Map @shared_size bytes of zeros as worker->shared.  No child is started yet. */
void worker_init(struct worker *worker, void (*serve)(void *context, void *shared), void *context,
		 size_t shared_size);

/* Have the child serve one request, and wait for it.  Do not call it from parallel work. */
enum worker_result worker_run(struct worker *worker);

/* End the child and unmap the shared memory. */
void worker_release(struct worker *worker);

#endif
