/* SPDX-License-Identifier: GPL-2.0 */
/* The registry: the set of all live recorders.  Removing one from it stops its recording. */
#ifndef PTSNAP_RECORD_REGISTRY_H
#define PTSNAP_RECORD_REGISTRY_H

#include "record/recorder.h"

/* Is @recorder registered?  Without the registry's lock, that can change at once. */
static inline bool pts_registry_has(const struct pts_recorder *recorder)
{
	/* A caller that must be sure orders this with a barrier of its own. */
	return !data_race(RB_EMPTY_NODE(&recorder->by_id));
}

int pts_registry_add(struct pts_recorder *recorder, const struct pts_recorder *parent);
bool pts_registry_remove(struct pts_recorder *recorder);
struct pts_recorder *pts_registry_find_task(const struct task_struct *task);
struct pts_recorder *pts_registry_get_task(const struct task_struct *task);
struct pts_recorder *pts_registry_get_from(u64 id);
struct pts_recorder *pts_registry_next(struct pts_recorder *recorder);

/*
 * Visit the recorders in order of id, holding a reference and no lock, so the body may
 * sleep.  To leave the loop early, put the reference.
 */
#define pts_for_each_recorder(recorder, first_id)                  \
	for (recorder = pts_registry_get_from(first_id); recorder; \
	     recorder = pts_registry_next(recorder))

#endif
