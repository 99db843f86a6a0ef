/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_INPUT_H
#define PTSNAP_READ_INPUT_H

#include <sys/types.h>

#include "read/perf/known_ids.h"
#include "recording/recording.h"

struct input_options {
	/* Each is NULL unless given. */
	const char *sysroot;
	const char *vmlinux;
	const char *kallsyms;
	ARRAY(const char *) elf_files; /* each FILE or FILE:BASE */
	struct known_ids known_build_ids;
};

/*
 * Read the file at @path, or standard input if that is "-".  Complains and
 * returns NULL if it is no dump, or holds no trace of any kind.
 */
struct recording *input_read(const char *path, const struct input_options *options);

/* Only open it, as a file that can be mapped.  Complains and returns -1 on failure. */
int input_open(struct recording *recording, const char *path);

#endif
