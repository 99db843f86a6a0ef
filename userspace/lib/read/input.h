/* SPDX-License-Identifier: GPL-2.0 */
/* The entry to all the readers: any supported file goes in, and a recording comes out. */
#ifndef PTSNAP_READ_INPUT_H
#define PTSNAP_READ_INPUT_H

#include <sys/types.h>

#include "read/perf/known_ids.h"
#include "recording/recording.h"

struct input_options {
	/* Each of these four paths is NULL unless the user gave it. */
	const char *sysroot;
	const char *vmlinux;
	const char *kallsyms;
	const char *perf_map;
	ARRAY(const char *) elf_files; /* each FILE or FILE:BASE */
	struct known_ids known_build_ids;
	bool writes_ftrace_first; /* the caller uses none of ftrace's pages until it has written all */
};

/*
 * Read the dump that @path is or holds; see choose_dump().  The caller frees the result
 * with recording_destroy().  Complains and returns NULL if there is no dump, or it holds
 * no trace of any kind.
 */
struct recording *input_read(const char *path, const struct input_options *options);

/*
 * Open @path without parsing it.  A pipe or a compressed file is first copied to a
 * temporary file, so the result can always be mapped.  Complains and returns -1 on
 * failure.
 */
int input_open(struct recording *recording, const char *path);

#endif
