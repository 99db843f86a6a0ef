/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_PERF_KNOWN_IDS_H
#define PTSNAP_READ_PERF_KNOWN_IDS_H

#include "recording/recording.h"

struct known_id {
	char *path;
	struct build_id id;
};

/* The build-ids of paths.  Zeroed, it is empty. */
struct known_ids {
	void *by_path;
	ARRAY(struct known_id *) all;
};

/* Of two for one path, the later counts. */
void known_ids_add(struct known_ids *ids, struct bytes path, const struct build_id *id);

/* Its size is 0 if there is none. */
struct build_id known_ids_find(const struct known_ids *ids, struct bytes path);

/* Add the pairs in the value of --known-build-ids.  Complains and returns false if one is bad. */
bool known_ids_parse(struct known_ids *ids, const char *list);

/* Returns whether the list has the kernel's, which it then gives to @machine. */
bool known_ids_find_kernel(const struct known_ids *ids, struct ptsnap_machine *machine);

/* Give each binary the id of its path, whatever it had.  Call before any is looked for. */
void known_ids_override(const struct known_ids *ids, struct recording *recording);

void known_ids_release(struct known_ids *ids);

#endif
