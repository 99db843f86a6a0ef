/* SPDX-License-Identifier: GPL-2.0 */
/* Attaching probes to tracepoints by name. */
#ifndef PTSNAP_COMPAT_TRACEPOINT_H
#define PTSNAP_COMPAT_TRACEPOINT_H

#include <linux/tracepoint.h>

/* The caller sets @name and @probe; pts_tracepoint_attach_all() sets @found. */
struct pts_tracepoint {
	const char *name;
	void *probe;
	struct tracepoint *found;
};

bool pts_tracepoint_find(struct pts_tracepoint *point, const struct module *module);
int pts_tracepoint_attach_all(struct pts_tracepoint *points, size_t count,
			      const struct module *module);
void pts_tracepoint_detach_all(struct pts_tracepoint *points, size_t count);

#endif
