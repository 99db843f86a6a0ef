/* SPDX-License-Identifier: GPL-2.0 */
/* What the recorded threads of one process have in common. */
#ifndef PTSNAP_RECORD_PROCESS_H
#define PTSNAP_RECORD_PROCESS_H

#include <linux/mutex.h>

#include "record/history.h"

struct pts_recorder;

/* How many of a process's threads that have exited are kept. */
#define PTS_MAX_EXITED 16

/**
 * struct pts_process - a process with recorded threads
 * @node: in the table of all processes
 * @signal: identifies it; each recorder's task keeps this alive
 * @id: its number in notes
 * @references: one for each recorder; protected by the table's lock
 * @lock: protects the members from here to @dropped.  Process context only; only the
 *	reaper's queue nests inside it.
 * @nr_registered: how many of its recorders are in the registry
 * @crowded_at: @nr_registered when one last found no memory, or 0
 * @execs: how many programs it has started
 * @large: the recorders whose rings may be shrunk, newest first; holds no references
 * @exited: recorders of threads that have exited, newest first; holds references
 * @nr_exited: how many those are
 * @dropped: how many more threads have exited
 * @room_lock: held by the thread that is making room for its buffer; outside any start_lock
 * @history: its mappings over time
 */
struct pts_process {
	struct hlist_node node;
	const struct signal_struct *signal;
	u64 id;
	unsigned int references;
	spinlock_t lock; /* protects the members up to dropped */
	unsigned int nr_registered;
	unsigned int crowded_at;
	unsigned int execs;
	struct list_head large;
	struct list_head exited;
	unsigned int nr_exited;
	u64 dropped;
	struct mutex room_lock; /* one thread at a time makes room */
	struct pts_history history;
};

struct pts_process *pts_process_get(const struct task_struct *task, gfp_t gfp);
void pts_process_put(struct pts_process *process);
void pts_process_join(struct pts_recorder *recorder);
void pts_process_leave(struct pts_recorder *recorder);
void pts_process_exec(struct pts_process *process);
bool pts_process_keep_exited(struct pts_recorder *recorder);
unsigned int pts_process_get_exited(struct pts_process *process, struct pts_recorder **recorders);

#endif
