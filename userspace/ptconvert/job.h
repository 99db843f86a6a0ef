/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTCONVERT_JOB_H
#define PTCONVERT_JOB_H

#include "read/input.h"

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

/* Whether --tid and --cpu allow @stream.  A thread selects each CPU that it ran on. */
bool job_wants(const struct job *job, const struct stream *stream);

/* The first such; by default, the one that crashed.  Complains if there is none. */
const struct stream *job_stream(const struct recording *recording, const struct job *job);

struct selection {
	ARRAY(const struct stream *) streams;
};

/* All such; by default, the one that crashed, or all if none did.  Complains if it is empty. */
struct selection job_select(const struct recording *recording, const struct job *job);

/* A check for the commands that take both options. */
void job_check_selection(const struct job *job);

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
