/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_RECORD_SESSION_H
#define PTSNAP_RECORD_SESSION_H

#include <linux/capability.h>
#include <linux/kref.h>
#include <linux/ptsnap.h>

#include "record/ring.h"

/**
 * struct pts_session - one request to record; all who inherit it share this
 * @kref: its recorders
 * @cred: of its creator, with whose rights every buffer is made
 * @ns: the creator's PID namespace, which numbers the files
 * @root: the process that it was made for, or NULL for CPUs
 * @account: pays for the buffers
 * @attr: of each PT event
 * @perf_mmap: perf's mmap handler, which is not exported
 * @nr_pages: of each PT buffer
 * @inherit: children and new threads are recorded too
 * @exempt: from the budget per user
 * @privileged: the creator may watch any task
 * @pins_module: false for "cpus=", which rmmod undoes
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
	bool inherit;
	bool exempt;
	bool privileged;
	bool pins_module;
};

struct pts_session *pts_session_create(const struct perf_event_attr *attr, struct task_struct *task,
				       pts_mmap_fn perf_mmap, unsigned int nr_pages);
void pts_session_put(struct pts_session *session);
bool pts_session_owner_or_capable(const struct pts_session *session);

/* A "no" only changes what the caller gets, so it is not worth an audit. */
static inline bool pts_capable(int capability)
{
	return ns_capable_noaudit(&init_user_ns, capability);
}

#endif
