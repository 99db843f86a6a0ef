// SPDX-License-Identifier: GPL-2.0
/* Attaching to tracepoints by name, since the kernel exports few of them. */
#include <linux/module.h>
#include <linux/string.h>

#include "compat/tracepoint.h"

static void match(struct tracepoint *candidate, void *data)
{
	struct pts_tracepoint *point = data;

	if (!strcmp(candidate->name, point->name))
		point->found = candidate;
}

/* Set @point->found from the tracepoints of @module, or of the kernel if that is NULL. */
bool pts_tracepoint_find(struct pts_tracepoint *point, const struct module *module)
{
	unsigned int i;

	point->found = NULL;
	if (!module)
		for_each_kernel_tracepoint(match, point);
	for (i = 0; module && i < module->num_tracepoints; i++)
		match(tracepoint_ptr_deref(&module->tracepoints_ptrs[i]), point);
	return point->found;
}

/* Detach in reverse order.  On return, none of the probes is running.  May sleep. */
void pts_tracepoint_detach_all(struct pts_tracepoint *points, size_t count)
{
	while (count--)
		tracepoint_probe_unregister(points[count].found, points[count].probe, NULL);
	tracepoint_synchronize_unregister();
}

/*
 * Attach every probe in order or, returning a negative errno, none.  The tracepoints are
 * those of @module, or of the kernel if that is NULL.  May sleep.
 */
int pts_tracepoint_attach_all(struct pts_tracepoint *points, size_t count,
			      const struct module *module)
{
	size_t i;
	int err;

	for (i = 0; i < count; i++) {
		err = -ENOENT;
		if (pts_tracepoint_find(&points[i], module))
			err = tracepoint_probe_register(points[i].found, points[i].probe, NULL);
		if (err) {
			pr_err("cannot attach to the tracepoint %s (error %d)\n", points[i].name,
			       err);
			pts_tracepoint_detach_all(points, i);
			return err;
		}
	}
	return 0;
}
