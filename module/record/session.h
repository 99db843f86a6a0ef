/* SPDX-License-Identifier: GPL-2.0 */
/* A session is one request to record: who made it, with what rights, and what to trace. */
#ifndef PTSNAP_RECORD_SESSION_H
#define PTSNAP_RECORD_SESSION_H

#include <linux/capability.h>
#include <linux/kref.h>
#include <linux/ptsnap.h>

#include "record/ring.h"

/**
 * struct pts_session - one request to record, shared by all tasks that inherit it
 * @kref: held by each of its recorders and their events
 * @cred: the creator's credentials, with which every buffer is made
 * @ns: the creator's PID namespace, which numbers the files in perffs
 * @root: the process that the request named, or NULL for CPUs
 * @account: what the buffers are charged to
 * @attr: the attributes of each PT event
 * @perf_mmap: perf's mmap handler, which is not exported
 * @nr_pages: the size of each PT buffer
 * @may_shrink: @nr_pages is a default, so a smaller buffer is better than none
 * @inherit: children and new threads are recorded too
 * @exempt: the creator has CAP_IPC_LOCK, so the budget per user does not apply
 * @memlock_limited: perf holds the creator's buffers to RLIMIT_MEMLOCK
 * @privileged: the creator has CAP_SYS_ADMIN, and so may watch any task
 * @pins_module: its events keep the module loaded; false for "cpus=", which rmmod
 *	undoes
 * @is_machine: it records the whole machine, until its last reference goes
 * @is_share: it has no events, but stands for threads' shares of such a recording
 * @start_time: when the request was made, on the clock of a task's start_time
 */
struct pts_session {
	struct kref kref;
	const struct cred *cred;
	struct pid_namespace *ns;
	struct pid *root;
	struct pts_budget_account *account;
	struct perf_event_attr attr;
	pts_mmap_fn perf_mmap;
	unsigned int nr_pages;
	bool may_shrink;
	bool inherit;
	bool exempt;
	bool memlock_limited;
	bool privileged;
	bool pins_module;
	bool is_machine;
	bool is_share;
	u64 start_time;
};

struct pts_session *pts_session_create(const struct perf_event_attr *attr, struct task_struct *task,
				       pts_mmap_fn perf_mmap, unsigned int nr_pages);
struct pts_session *pts_session_create_share(const struct pts_session *machine);
void pts_session_put(struct pts_session *session);
u64 pts_session_new_id(void);
bool pts_session_owner_or_capable(const struct pts_session *session);

/* capable() without an audit record: lacking @capability only changes what the caller gets. */
static inline bool pts_capable(int capability)
{
	return ns_capable_noaudit(&init_user_ns, capability);
}

#endif
