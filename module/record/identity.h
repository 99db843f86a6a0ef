/* SPDX-License-Identifier: GPL-2.0 */
/* Who a task is, as far as that decides who may see its trace. */
#ifndef PTSNAP_RECORD_IDENTITY_H
#define PTSNAP_RECORD_IDENTITY_H

#include <linux/cred.h>
#include <linux/nsproxy.h>
#include <linux/sched/task.h>
#include <linux/security.h>

/*
 * An exec makes the saved and file-system ids equal to the effective ones.  The groups and
 * namespaces are only compared, so this holds no reference to them.
 */
struct pts_identity {
	kuid_t uid, euid;
	kgid_t gid, egid;
	u32 security_id;
	kernel_cap_t capabilities;
	const struct group_info *groups;
	const struct user_namespace *user_ns;
	const struct mnt_namespace *mnt_ns;
};

/* Does not sleep. */
static inline struct pts_identity pts_identity_of(struct task_struct *task)
{
	struct pts_identity identity;
	const struct cred *cred;

	task_lock(task);
	rcu_read_lock();
	cred = __task_cred(task);
	identity = (struct pts_identity){
		.uid = cred->uid,
		.euid = cred->euid,
		.gid = cred->gid,
		.egid = cred->egid,
		.capabilities = cred->cap_permitted,
		.groups = cred->group_info,
		.user_ns = cred->user_ns,
		.mnt_ns = task->nsproxy ? task->nsproxy->mnt_ns : NULL,
	};
	security_cred_getsecid(cred, &identity.security_id);
	rcu_read_unlock();
	task_unlock(task);
	return identity;
}

static inline bool pts_identity_equal(const struct pts_identity *a, const struct pts_identity *b)
{
	return uid_eq(a->uid, b->uid) && uid_eq(a->euid, b->euid) && gid_eq(a->gid, b->gid) &&
	       gid_eq(a->egid, b->egid) && a->security_id == b->security_id &&
	       !memcmp(&a->capabilities, &b->capabilities, sizeof(a->capabilities)) &&
	       a->groups == b->groups && a->user_ns == b->user_ns && a->mnt_ns == b->mnt_ns;
}

#endif
