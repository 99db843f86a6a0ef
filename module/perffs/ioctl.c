// SPDX-License-Identifier: GPL-2.0
/*
 * The ioctls on the root of perffs; <linux/ptsnap.h> describes them.
 *
 * PTSNAP_IOC_DETACH takes over an event that a user has opened.  perf_event_open() has
 * made all its permission checks by then, so we grant nothing that it would refuse.
 *
 * A detach takes the event file's f_pos_lock, then the task's exec_update_lock, and
 * inside those all that creating events takes: the hotplug lock, mmap locks,
 * events->lock and perf's locks.
 */
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/lockdep.h>
#include <linux/magic.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "perffs/event_file.h"
#include "perffs/ioctl.h"
#include "record/budget.h"
#include "record/cpus.h"
#include "record/lend.h"
#include "record/machine/whole.h"
#include "record/reaper.h"
#include "record/registry.h"

/*
 * perf's file operations are not exported, so its files are known by their name, which
 * no user can give to an anonymous inode.
 *
 * Relies on that name, on private_data being the event, and on f_op->mmap being perf's
 * mmap handler.
 */
static bool is_perf_file(const struct file *file)
{
	return file_inode(file)->i_sb->s_magic == ANON_INODE_FS_MAGIC &&
	       !strcmp(file->f_path.dentry->d_name.name, "[perf_event]");
}

/* Returns a reference to the perf event's file that is open as @fd, or NULL. */
static struct file *get_perf_file(int fd)
{
	struct file *file = fget(fd);

	if (!file || is_perf_file(file))
		return file;
	fput(file);
	return NULL;
}

/* Some PMUs have no name. */
static bool is_pt_event(const struct perf_event *event)
{
	return event->pmu->name && !strcmp(event->pmu->name, "intel_pt");
}

/* Returns 0 if @event is as struct ptsnap_detach requires, or else the ioctl's error. */
static int check_event(const struct perf_event *event, bool inherit)
{
	int state = READ_ONCE(event->state);

	if (state <= PERF_EVENT_STATE_EXIT)
		return -ESRCH;
	if (!is_pt_event(event) || state != PERF_EVENT_STATE_OFF || event->attr.inherit ||
	    event->group_leader != event || event->nr_siblings || READ_ONCE(event->rb) ||
	    !event->hw.target == (event->cpu < 0))
		return -EINVAL;
	/* No exported call gives a filter to an event that a module made. */
	if (inherit && !list_empty(&event->addr_filters.list))
		return -EOPNOTSUPP;
	return 0;
}

/*
 * Remove @task's recorder, if the caller may, to make way for a new one.  No trace is
 * lost: had that recorder any events, the caller's perf_event_open() would have
 * failed.
 */
static void replace_recorder(struct task_struct *task)
{
	struct pts_recorder *old = pts_registry_get_task(task);

	if (old && pts_session_owner_or_capable(old->target.session))
		pts_registry_remove(old);
	pts_recorder_put(old);
}

/* Give @recorder events, with the one in @file for PT, and register it. */
static int adopt(struct pts_recorder *recorder, struct file *file)
{
	struct task_struct *task = recorder->target.task;
	bool on_exec = recorder->before_exec;
	struct pts_events *events;
	int err;

	events = pts_events_create(&recorder->target, file, on_exec);
	if (IS_ERR(events))
		return PTR_ERR(events);
	pts_recorder_attach(recorder, events);
	if (task)
		replace_recorder(task);
	/* The hooks that keep a guest out of the trace see only a registered recorder. */
	kref_get(&events->kref);
	err = pts_registry_add(recorder, NULL);
	if (!err && !on_exec)
		pts_events_enable(events);
	pts_events_put(events);
	if (err)
		return err;

	/* Either the exit probe and the reboot notifier see the recorder, or we see them. */
	smp_mb();
	if (task && (READ_ONCE(task->flags) & PF_EXITING))
		err = -ESRCH;
	else if (pts_events_are_shut_down())
		err = -ESHUTDOWN;
	if (err)
		pts_registry_remove(recorder);
	return err;
}

static int detach_event(struct file *file, struct ptsnap_detach *request)
{
	struct perf_event *event = file->private_data;
	struct task_struct *task = event->hw.target;
	bool inherit = task && !(request->flags & PTSNAP_DETACH_NO_INHERIT);
	struct pts_recorder *recorder;
	struct pts_session *session;
	int err;

	lockdep_assert_held(&file->f_pos_lock);
	if (task)
		lockdep_assert_held_read(&task->signal->exec_update_lock);

	err = check_event(event, inherit);
	if (err)
		return err;
	session = pts_session_create(&event->attr, task, file->f_op->mmap, request->pages);
	if (IS_ERR(session))
		return PTR_ERR(session);
	session->inherit = inherit;
	session->pins_module = true;

	recorder = pts_recorder_create(session, task, event->cpu, GFP_KERNEL);
	pts_session_put(session);
	if (!recorder)
		return -ENOMEM;
	recorder->before_exec = task && event->attr.enable_on_exec;
	if (task)
		recorder->identity = pts_identity_of(task);
	request->id = recorder->target.id;
	err = adopt(recorder, file);
	pts_recorder_put(recorder);
	return err;
}

/* Hold off an exec, by which the task could gain privilege between our check and our use. */
static int detach_without_exec(struct file *file, struct ptsnap_detach *request)
{
	struct task_struct *task = ((struct perf_event *)file->private_data)->hw.target;
	int err;

	if (!task)
		return detach_event(file, request);
	err = down_read_killable(&task->signal->exec_update_lock);
	if (err)
		return err;
	err = detach_event(file, request);
	up_read(&task->signal->exec_update_lock);
	return err;
}

static int detach_fd(struct ptsnap_detach *request)
{
	struct file *file;
	int err;

	if (request->reserved || (request->flags & ~PTSNAP_DETACH_NO_INHERIT))
		return -EINVAL;
	file = get_perf_file(request->fd);
	if (!file)
		return -EBADF;
	/*
	 * Two threads must not both adopt the event.  Relies on f_pos_lock being
	 * initialised, and otherwise unused, in a perf file.
	 */
	err = mutex_lock_killable(&file->f_pos_lock);
	if (!err) {
		err = detach_without_exec(file, request);
		mutex_unlock(&file->f_pos_lock);
	}
	fput(file);
	/* Wait until any ring that we gave the event is gone, so that the caller can try again. */
	if (err)
		pts_reaper_wait();
	return err;
}

static long ioctl_detach(struct ptsnap_detach __user *user)
{
	struct ptsnap_detach request;

	/* Writing the id now finds a read-only buffer while there is still nothing to undo. */
	if (copy_from_user(&request, user, sizeof(request)) || put_user(0, &user->id))
		return -EFAULT;
	return detach_fd(&request) ?: put_user(request.id, &user->id);
}

/* The sideband numbers tasks as its creator's PID namespace does, and a core's must be among them. */
static long ioctl_machine(const struct ptsnap_whole __user *user)
{
	const struct perf_event *event;
	struct ptsnap_whole request;
	struct file *file;
	int err;

	if (copy_from_user(&request, user, sizeof(request)))
		return -EFAULT;
	if (!capable(CAP_SYS_ADMIN) || task_active_pid_ns(current) != &init_pid_ns)
		return -EPERM;
	file = get_perf_file(request.fd);
	if (!file)
		return -EBADF;
	event = file->private_data;
	if (event->hw.target || event->attr.exclude_kernel)
		err = -EINVAL;
	else
		err = pts_cpus_record_machine(file->f_op->mmap, request.pages);
	fput(file);
	return err;
}

/* perf ends a task's events when it execs a program that their owner may not trace. */
static long snapshot_target(const struct perf_event *event)
{
	struct task_struct *task = event->hw.target;
	int result;

	if (!task)
		return -EINVAL;
	result = down_read_killable(&task->signal->exec_update_lock);
	if (result)
		return result;
	result = READ_ONCE(event->state) <= PERF_EVENT_STATE_EXIT ? -ESRCH :
								    pts_event_file_of_process(task);
	up_read(&task->signal->exec_update_lock);
	return result;
}

static long ioctl_snapshot(int fd)
{
	struct file *file = get_perf_file(fd);
	long result;

	if (!file)
		return -EBADF;
	result = snapshot_target(file->private_data);
	fput(file);
	return result;
}

static long ioctl_status(struct ptsnap_status __user *user)
{
	struct ptsnap_status status = {};
	struct pts_recorder *recorder;

	/* Tasks that have exited should no longer count, or hold the PT unit. */
	pts_reaper_wait();
	pts_budget_status(&status, pts_budget_payer(current_cred()), pts_capable(CAP_IPC_LOCK));
	pts_for_each_recorder(recorder, 0) {
		if (READ_ONCE(recorder->skip) &&
		    pts_session_owner_or_capable(recorder->target.session))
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

/*
 * Is @target in the process tree of @pid?  A NULL @pid matches all.  An orphan is no
 * longer a descendant, but still belongs to the session that was made for @pid.
 */
static bool in_tree(const struct pts_target *target, const struct pid *pid)
{
	return !pid || target->session->root == pid ||
	       (target->task && descends_from(target->task, pid));
}

/* Remove the recorders in @pid's tree that the caller may stop, and return how many. */
static long stop_tree(const struct pid *pid)
{
	struct pts_recorder *recorder;
	long stopped = 0;

	/* A child's id is above its parent's, so one pass catches late forks. */
	pts_for_each_recorder(recorder, 0) {
		if (in_tree(&recorder->target, pid) &&
		    pts_session_owner_or_capable(recorder->target.session))
			stopped += pts_registry_remove(recorder) &&
				   !recorder->target.session->is_share;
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
	case PTSNAP_IOC_MACHINE:
		return ioctl_machine(user);
	case PTSNAP_IOC_SNAPSHOT:
		return ioctl_snapshot(argument);
	case PTSNAP_IOC_LEND:
		return capable(CAP_SYS_ADMIN) ? pts_lend() : -EPERM;
	case PTSNAP_IOC_STATE:
		return (pts_whole_is_recorded() ? PTSNAP_STATE_MACHINE : 0) |
		       (pts_cpus_are_lent() ? PTSNAP_STATE_LENT : 0);
	default:
		return -ENOTTY;
	}
}
