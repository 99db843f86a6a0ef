/* SPDX-License-Identifier: GPL-2.0 */
/* What a command line asks for: its options, the streams that they choose, and its status. */
#ifndef PTCONVERT_JOB_H
#define PTCONVERT_JOB_H

#include "read/input.h"

struct job {
	char *const *paths; /* of the inputs; only a report takes more than one */
	size_t nr_paths;
	const char *output; /* from -o, or NULL */
	struct input_options input;
	u64 limit; /* how many calls, lines or packets to keep, from the end; 0 for all */
	int tid; /* or -1 */
	int cpu; /* or -1 */
	const char *function; /* the pattern of --function, or NULL */
	u64 depth; /* or 0 */
	bool merge;
	bool count;
	bool values;
	bool user_flow;
	bool json;
	bool build_ids;
	const char *format; /* of an export, or NULL */
	u64 file_version; /* of trace.dat */
};

/* Whether @stream has trace and fits --tid and --cpu.  A thread selects each CPU it ran on. */
bool job_wants(const struct job *job, const struct stream *stream);

/*
 * The first stream that @job wants; by default, the one that crashed.  Complains and returns
 * NULL if there is none.
 */
const struct stream *job_stream(const struct recording *recording, const struct job *job);

struct selection {
	ARRAY(const struct stream *) streams;
};

/*
 * All the streams that @job wants; by default, the one that crashed, or all if none did or
 * with --merge.
 * Complains if there are none.  The caller frees streams.items.
 */
struct selection job_select(const struct recording *recording, const struct job *job);

/* Complains and returns false if @job wants values, and @recording can have none. */
bool job_has_values(const struct recording *recording, const struct job *job);

/* Refuse --tid together with --cpu.  This is a check() for struct command. */
void job_check_selection(const struct job *job);

#define STATUS_HELP "Exit status: 0 whole, 1 failed, 2 bad usage, 3 partial.\n"

/* Print the losses of @recording, destroy it, and return the exit status. */
enum status job_finish(struct recording *recording, bool succeeded);

#endif
