/* SPDX-License-Identifier: GPL-2.0 */
/* Many dumps, grouped by the signatures of their reports. */
#ifndef PTSNAP_REPORT_GROUPS_H
#define PTSNAP_REPORT_GROUPS_H

#include "report/report.h"

struct group {
	u64 signature;
	size_t order; /* in which it was first seen */
	char *summary; /* of its first dump */
	ARRAY(const char *) files;
};

/* Zeroed, it is empty.  The names of files are borrowed. */
struct groups {
	ARRAY(struct group *) all;
	struct table by_signature;
	ARRAY(const char *) unread; /* the files that gave no report */
};

void groups_add(struct groups *groups, const char *file, const struct report *report);

/* Print the largest group first. */
void groups_print(struct groups *groups, bool as_json, FILE *file);
void groups_release(struct groups *groups);

#endif
