/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTCONVERT_JOB_H
#define PTCONVERT_JOB_H

#include "input/input.h"

/* What a command line asks for. */
struct job {
	const char *path;
	const char *output; /* or NULL */
	struct input_options input;
	u64 limit; /* how many to keep, from the end; 0 for all */
	int tid; /* or -1 */
	int cpu; /* or -1 */
	bool count;
	bool json;
	bool build_ids;
	const char *format; /* of an export, or NULL */
	u64 file_version; /* of trace.dat */
};

/* The output is as private as the dump. */
static inline mode_t file_mode(const struct recording *recording)
{
	return recording->is_public ? 0666 : 0600;
}

static inline mode_t directory_mode(const struct recording *recording)
{
	return recording->is_public ? 0777 : 0700;
}

#endif
