/* SPDX-License-Identifier: GPL-2.0 */
/* A process's history: the records of its mappings, which outlast its threads' sideband. */
#ifndef PTSNAP_RECORD_HISTORY_H
#define PTSNAP_RECORD_HISTORY_H

#include <linux/mutex.h>
#include <linux/ptsnap.h>

#include "record/charge.h"

struct pts_events;
struct pts_target;

/**
 * struct pts_history - what code a process has mapped, and when
 * @id: the number of the process in notes
 * @lock: protects the rest, and events->drained of each thread.  It nests inside
 *	start_lock, and outside the locks of the budgets and the directory.
 * @pages: the records, oldest page first
 * @nr_pages: how many pages there are
 * @forgotten: where and when the records were that had to be dropped, by address; or NULL
 * @nr_forgotten: how many such ranges there are
 * @complete_from: records of unknown addresses were lost, up to this time
 * @vmcore_notes: the PROCESS note that is in the directory
 * @charge: for @forgotten and @vmcore_notes
 */
struct pts_history {
	u64 id;
	struct mutex lock; /* protects all that follows */
	struct list_head pages;
	unsigned int nr_pages;
	struct ptsnap_forgotten *forgotten;
	unsigned int nr_forgotten;
	u64 complete_from;
	struct list_head vmcore_notes;
	struct pts_charge charge;
};

void pts_history_init(struct pts_history *history, u64 id);
void pts_history_clear(struct pts_history *history);
void pts_history_watch(struct pts_events *events);
void pts_history_unwatch(struct pts_events *events);
void pts_history_drain(const struct pts_target *target, struct pts_events *events);
bool pts_history_add_notes(struct pts_history *history, struct list_head *notes,
			   u64 dropped_threads);

#endif
