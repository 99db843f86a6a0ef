/* SPDX-License-Identifier: GPL-2.0 */
/* The module, as seen through its file system and its parameters. */
#ifndef PTSNAP_PERFFS_H
#define PTSNAP_PERFFS_H

#include <linux/ptsnap.h>
#include <stdio.h>
#include <sys/types.h>

#include "base/alloc.h"

#define PERFFS_PATH "/sys/kernel/perf"
#define PARAMETERS_PATH "/sys/module/ptsnap/parameters"

/* A file in perffs, which stands for one recorded thread or CPU. */
struct perffs_file {
	char name[64];
	bool is_cpu;
	int number; /* the tid or the CPU */
	u64 id; /* of its perf event */
	uid_t owner;
};

struct perffs_list {
	ARRAY(struct perffs_file) files;
};

bool perffs_is_loaded(void);
bool perffs_is_mounted(void);

#define FROZEN_ADVICE                                                                  \
	"an oops or a WARN has left its traces; save them with 'ptsnap snapshot -a', " \
	"then write N to " PARAMETERS_PATH "/frozen"
bool perffs_is_frozen(void);

/* Whether a panic would be saved in reserved memory. */
bool perffs_has_reserved_memory(void);

/* Open the root of perffs, mounting it if need be.  Complains and exits on failure. */
int perffs_open(void);

/*
 * Ask the module for its status, which also waits until tasks that have exited have let go of
 * the PT unit.  Complains and exits on failure.
 */
struct ptsnap_status perffs_status(int perffs);

/* Returns PTSNAP_STATE_*, or 0 if @perffs is not open. */
unsigned int perffs_state(int perffs);

/*
 * Open a perf event that counts nothing, on process @pid or, if that is -1, on a CPU.  It shows the
 * module what perf lets us trace.  Returns as open() does.
 */
int perffs_open_proof(int pid);

/* List the files in order of creation.  The caller frees files.items. */
struct perffs_list perffs_list(void);

/* Take a snapshot of the file @name, and copy its notes to @out.  Returns 0 or an errno. */
int perffs_copy_notes(int perffs, const char *name, FILE *out);

/* The same for process @pid, while the whole machine is recorded. */
int perffs_copy_process(int perffs, int pid, FILE *out);

#endif
