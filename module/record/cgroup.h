/* SPDX-License-Identifier: GPL-2.0 */
/* Bounding the buffers of a memory cgroup's tasks by a share of its limit. */
#ifndef PTSNAP_RECORD_CGROUP_H
#define PTSNAP_RECORD_CGROUP_H

#include <linux/errno.h>
#include <linux/sched.h>

/* The error for a task whose cgroup has used its share.  Nothing else here returns it. */
#define PTS_CGROUP_FULL (-EXFULL)

struct pts_cgroup_account;

#ifdef CONFIG_MEMCG
struct pts_cgroup_account *pts_cgroup_charge(struct task_struct *task, size_t size);
void pts_cgroup_refund(struct pts_cgroup_account *account, size_t size);
#else
static inline struct pts_cgroup_account *pts_cgroup_charge(struct task_struct *task, size_t size)
{
	return NULL;
}

static inline void pts_cgroup_refund(struct pts_cgroup_account *account, size_t size)
{
}
#endif

#endif
