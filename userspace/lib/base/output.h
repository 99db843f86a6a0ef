/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files that a command writes.  They get their names together, once all are complete, and
 * destroy nothing but our own earlier output and the file that -o names.
 *
 * Fill in the first members of a struct output, and call output_to_file() or
 * output_to_directory().  Write each file between outfile_open() and outfile_commit().  Then call
 * output_end(), even after a failure.  An output that begins during another must end first.
 * Every function complains when it fails.
 */
#ifndef PTSNAP_BASE_OUTPUT_H
#define PTSNAP_BASE_OUTPUT_H

#include <sys/types.h>

#include "base/alloc.h"

/* The raw streams, as a pattern for struct output. */
#define STREAM_FILES "@(tid|cpu|stream)?(-)+([0-9]).pt"

struct output {
	bool is_public; /* otherwise only its owner may read it */
	bool is_only_copy; /* it may not be possible to make it again, so no later run replaces it */
	bool keeps_older; /* an older file at @name becomes NAME.old, even if it is ours */
	bool drafts_in_memory; /* what goes to a pipe or a device needs no disk */
	const char *spare_name; /* for the main file, if an input has its default name; or NULL */
	const char *stale; /* an extended fnmatch() pattern: move other runs' such files aside */

	char *path; /* of the output, as the user knows it */
	char *name; /* of the main file, for outfile_open() */
	char *prefix; /* the directory that the files go to, with a final slash; or "" */
	FILE *stream; /* or else the pipe or device that the only file goes to */

	/* The rest is for output.c and outfile.c. */
	bool names_file; /* -o gave @name */
	bool names_directory; /* @prefix came from the user, and so may lead through a link */
	char *stage; /* the private directory in which the files are written, once it is made */
	ARRAY(char *) entries; /* the names directly in @stage */
	FILE *draft; /* of what goes to @stream */
};

/* Whether -o @given is standard output, a pipe or a device, which can take only one file. */
bool output_is_stream(const char *given);

/*
 * Begin an output that is the file @given, from -o.  If that is NULL, or a directory, or ends in a
 * slash, the file is @default_name here or in there.
 */
bool output_to_file(struct output *output, const char *given, const char *default_name);

/* Begin an output that replaces @given, whatever that is.  The output may be a directory. */
bool output_in_place_of(struct output *output, const char *given);

/* Begin an output of files in the directory @path, which is made if need be. */
void output_to_directory(struct output *output, const char *path, bool is_given);

/* Give the files their names if they are @complete, and else remove them. */
bool output_end(struct output *output, bool complete);

/* Free the names, which stay valid after output_end(). */
void output_release(struct output *output);

#endif
