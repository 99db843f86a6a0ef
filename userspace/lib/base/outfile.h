/* SPDX-License-Identifier: GPL-2.0 */
/* Writing one file of an output.  Every function complains when it fails. */
#ifndef PTSNAP_BASE_OUTFILE_H
#define PTSNAP_BASE_OUTFILE_H

#include "base/output.h"

struct outfile {
	FILE *file;
	struct output *output;
	char *name;
};

/* Start the file @name, which may lie in directories that do not exist yet.  It can seek. */
bool outfile_open(struct outfile *out, struct output *output, const char *name);

/* Close the file.  Returns false unless all of it was written. */
bool outfile_commit(struct outfile *out);

/* Close a file that is not wanted.  Its output must end as incomplete. */
void outfile_discard(struct outfile *out);

/* Write the file @name, of @contents. */
bool outfile_write(struct output *output, const char *name, struct bytes contents);

/* A harmless name for a file, as much like the untrusted @text as can be.  The caller frees it. */
char *outfile_safe_name(const char *text);

/* Complain, with the cause in errno, that PREFIXNAME cannot be written.  Returns false. */
bool cannot_write(const char *prefix, const char *name);

#endif
