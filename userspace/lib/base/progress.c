// SPDX-License-Identifier: GPL-2.0
/* The progress line on the terminal. */
#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/parallel.h"
#include "base/progress.h"

#define FIRST_MS 1000
#define EVERY_MS 200

static struct {
	const char *what;
	u64 total;
	u64 done;
	u64 due_ms; /* when the line is next drawn */
	int width; /* of the line that is on the terminal, or 0 */
} progress;

static u64 now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return now.tv_sec * UINT64_C(1000) + now.tv_nsec / 1000000;
}

void progress_clear(void)
{
	parallel_lock();
	if (progress.width)
		fprintf(stderr, "\r%*s\r", progress.width, "");
	progress.width = 0;
	parallel_unlock();
}

void progress_begin(const char *what, u64 total)
{
	progress_clear();
	progress.what = isatty(STDERR_FILENO) ? what : NULL;
	progress.total = total;
	progress.done = 0;
	progress.due_ms = progress.due_ms ?: now_ms() + FIRST_MS;
}

void progress_add(u64 bytes)
{
	if (!progress.what)
		return;
	parallel_lock();
	progress.done += bytes;
	if (now_ms() >= progress.due_ms) {
		progress_clear();
		progress.width = fprintf(stderr, "%s: %s, %.1f", program_invocation_short_name,
					 progress.what, (double)progress.done / 1e6);
		if (progress.done <= progress.total)
			progress.width += fprintf(stderr, " of %.1f", (double)progress.total / 1e6);
		progress.width += fprintf(stderr, " MB");
		progress.due_ms = now_ms() + EVERY_MS;
	}
	parallel_unlock();
}
