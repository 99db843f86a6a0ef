/* SPDX-License-Identifier: GPL-2.0 */
/* What the fuzzing harnesses share. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "write/ftrace/tracedat.h"

/* Each harness defines this, for libFuzzer or for replay.c to call. */
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/*
 * Put @data in a file in memory, which the next call overwrites.  Returns its path, and
 * sets @fd to its descriptor unless @fd is NULL.
 */
static inline const char *as_file(const void *data, size_t size, int *fd)
{
	static char path[32];
	static int file;

	if (!file) {
		file = memfd_create("input", 0);
		snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	}
	if (ftruncate(file, 0) || pwrite(file, data, size, 0) != (ssize_t)size)
		abort();
	if (fd)
		*fd = file;
	return path;
}

static inline FILE *nowhere(void)
{
	static FILE *file;

	if (!file)
		file = must(fopen("/dev/null", "w"));
	return file;
}

static inline void write_trace_dat(struct recording *recording)
{
	struct output output = {};

	output_end(&output, output_to_file(&output, "trace.dat", "") &&
				    tracedat_write(recording, &output, 100, 7));
	output_release(&output);
}

#endif
