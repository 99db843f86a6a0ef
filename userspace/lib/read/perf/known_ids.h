/* SPDX-License-Identifier: GPL-2.0 */
/* A map from paths to build-ids, filled from a perf.data file or from --known-build-ids. */
#ifndef PTSNAP_READ_PERF_KNOWN_IDS_H
#define PTSNAP_READ_PERF_KNOWN_IDS_H

#include "recording/recording.h"

struct known_id {
	char *path;
	struct build_id id;
};

/* Zeroed, it is empty. */
struct known_ids {
	void *by_path; /* a tsearch() tree */
	ARRAY(struct known_id *) all;
};

/* Set the build-id of @path, in place of any that it had. */
void known_ids_add(struct known_ids *ids, struct bytes path, const struct build_id *id);

/* Returns the build-id of @path, whose size is 0 if there is none. */
struct build_id known_ids_find(const struct known_ids *ids, struct bytes path);

/* Add the pairs in the value of --known-build-ids.  Complains and returns false if one is bad. */
bool known_ids_parse(struct known_ids *ids, const char *list);

/* If the list has the kernel's build-id, copy it to @machine and return true. */
bool known_ids_find_kernel(const struct known_ids *ids, struct ptsnap_machine *machine);

/*
 * Give each binary whose path is listed that build-id, whatever it had.  Call it before any
 * binary is searched for.
 */
void known_ids_override(const struct known_ids *ids, struct recording *recording);

void known_ids_release(struct known_ids *ids);

#endif
