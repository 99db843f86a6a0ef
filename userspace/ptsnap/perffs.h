/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_PERFFS_H
#define PTSNAP_PERFFS_H

#include <linux/ptsnap.h>
#include <sys/types.h>

#include "base/alloc.h"

#define PERFFS_PATH "/sys/kernel/perf"
#define PARAMETERS_PATH "/sys/module/ptsnap/parameters"

struct perffs_file {
	char name[64];
	bool is_cpu;
	int number; /* the tid or the CPU */
	u64 id; /* of its event */
	uid_t owner;
};

struct perffs_list {
	ARRAY(struct perffs_file) files;
};

bool perffs_is_loaded(void);
bool perffs_is_mounted(void);

#define FROZEN_ADVICE                                                                    \
	"an oops or a WARN has frozen the traces; save them with 'ptsnap snapshot -a', " \
	"then write N to " PARAMETERS_PATH "/frozen"
bool perffs_is_frozen(void);

/* Whether a panic would be saved in reserved memory. */
bool perffs_has_region(void);

/* Its root, mounted now if need be and allowed.  Complains and exits if not. */
int perffs_open(void);

/* Also waits until exited tasks have let go of the PT unit.  Exits on failure. */
struct ptsnap_status perffs_status(int perffs);

/* In order of creation.  The caller frees the items. */
struct perffs_list perffs_list(void);

#endif
