// SPDX-License-Identifier: GPL-2.0
/* The ioctls on the root of perffs; <linux/ptsnap.h> describes them. */
#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "perffs/detach.h"
#include "perffs/ioctl.h"
#include "record/budget.h"
#include "record/reaper.h"
#include "record/registry.h"

static long ioctl_detach(struct ptsnap_detach __user *user)
{
	struct ptsnap_detach request;

	/* Writing it back first finds a bad pointer while nothing is done yet. */
	if (copy_from_user(&request, user, sizeof(request)) || put_user(0, &user->id))
		return -EFAULT;
	return pts_detach(&request) ?: put_user(request.id, &user->id);
}

static long ioctl_status(struct ptsnap_status __user *user)
{
	struct ptsnap_status status = {};
	struct pts_recorder *recorder;

	/* What has exited should no longer count, or hold the PT unit. */
	pts_reaper_wait();
	pts_budget_status(&status, current_fsuid(), pts_caller_has(CAP_IPC_LOCK));
	pts_for_each_recorder(recorder, 0) {
		if (READ_ONCE(recorder->skip) && pts_session_is_callers(recorder->target.session))
			status.waiting++;
		cond_resched();
	}
	return copy_to_user(user, &status, sizeof(status)) ? -EFAULT : 0;
}

static bool descends_from(struct task_struct *task, const struct pid *pid)
{
	bool found = false;

	rcu_read_lock();
	while (!found && pid_alive(task) && task->pid) {
		found = task_tgid(task) == pid;
		task = rcu_dereference(task->real_parent);
	}
	rcu_read_unlock();
	return found;
}

/* An orphan is no longer a descendant, but still belongs to its recording. */
static bool in_tree(const struct pts_target *target, const struct pid *pid)
{
	return !pid || target->session->root == pid ||
	       (target->task && descends_from(target->task, pid));
}

static long stop_tree(const struct pid *pid)
{
	struct pts_recorder *recorder;
	long stopped = 0;

	/* A child's id is above its parent's, so one pass catches late forks. */
	pts_for_each_recorder(recorder, 0) {
		if (in_tree(&recorder->target, pid) &&
		    pts_session_is_callers(recorder->target.session))
			stopped += pts_registry_remove(recorder);
		cond_resched();
	}
	pts_reaper_wait();
	return stopped;
}

static long ioctl_stop(const struct ptsnap_tree __user *user)
{
	struct ptsnap_tree tree;
	struct pid *pid;
	long stopped;

	if (copy_from_user(&tree, user, sizeof(tree)))
		return -EFAULT;
	if (tree.flags)
		return tree.flags == PTSNAP_TREE_ALL && !tree.pid ? stop_tree(NULL) : -EINVAL;
	pid = find_get_pid(tree.pid);
	if (!pid)
		return -ESRCH;
	stopped = stop_tree(pid);
	put_pid(pid);
	return stopped;
}

long pts_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	void __user *user = (void __user *)argument;

	switch (command) {
	case PTSNAP_IOC_DETACH:
		return ioctl_detach(user);
	case PTSNAP_IOC_STATUS:
		return ioctl_status(user);
	case PTSNAP_IOC_STOP:
		return ioctl_stop(user);
	default:
		return -ENOTTY;
	}
}
