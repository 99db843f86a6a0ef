// SPDX-License-Identifier: GPL-2.0
/*
 * A recorder's file in perffs.  Its contents are made at open, so all reads see
 * one instant, and a slow reader holds up no trace.  The opener pays for that copy
 * until the file is closed.  The inode's i_private is the recorder's id.
 *
 * A snapshot of a process from the recording of the whole machine is such a file with no name.
 */
#include <linux/anon_inodes.h>
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "notes/note_file.h"
#include "perffs/event_file.h"
#include "record/budget.h"
#include "record/registry.h"
#include "save/snapshot.h"

static struct pts_note_file *write_snapshot(const struct pts_snapshot *snapshot, kuid_t payer)
{
	size_t size = pts_snapshot_size(snapshot), charge = pts_note_file_size_for(size);
	struct pts_note_file *note_file;
	int err;

	err = pts_budget_charge_copy(payer, charge, pts_capable(CAP_IPC_LOCK));
	if (err)
		return ERR_PTR(err);
	note_file = pts_note_file_create(size);
	if (IS_ERR(note_file))
		pts_budget_refund_copy(payer, charge);
	else
		pts_snapshot_write(snapshot, pts_note_file_append, note_file);
	return note_file;
}

/*
 * Returns a reference to the recorded task's mm, NULL if there is none, or an
 * ERR_PTR().  exec_update_lock ensures that it is never the mm of a setuid program
 * that the task has just run, whose mappings the reader has no right to see.
 */
static struct mm_struct *get_traced_mm(struct pts_recorder *recorder)
{
	struct task_struct *task = recorder->target.task;
	struct mm_struct *mm = ERR_PTR(-ENOENT);
	struct pts_events *events;

	if (!task)
		return NULL;
	if (down_read_killable(&task->signal->exec_update_lock))
		return ERR_PTR(-EINTR);
	events = pts_recorder_get_events(recorder);
	if (events && !pts_events_ended(events))
		mm = get_task_mm(task);
	up_read(&task->signal->exec_update_lock);
	pts_events_put(events);
	return mm;
}

/* Returns the contents of @recorder's file, or an ERR_PTR().  Drops the caller's reference. */
static struct pts_note_file *snapshot_recorder(struct pts_recorder *recorder, kuid_t payer)
{
	struct ptsnap_cause cause = {
		.reason = PTSNAP_REASON_SNAPSHOT,
		.cpu = -1,
		.tid = -1,
	};
	struct pts_snapshot *snapshot;
	struct pts_note_file *note_file;
	struct mm_struct *mm;
	int err;

	snapshot = pts_snapshot_create(1 + PTS_MAX_EXITED, recorder->target.session->ns, false);
	if (!snapshot) {
		pts_recorder_put(recorder);
		return ERR_PTR(-ENOMEM);
	}
	pts_snapshot_add(snapshot, recorder);
	if (recorder->target.task && thread_group_leader(recorder->target.task))
		pts_snapshot_add_exited(snapshot);
	mm = get_traced_mm(recorder);
	err = PTR_ERR_OR_ZERO(mm) ?: pts_snapshot_take(snapshot, mm, &cause);
	note_file = err ? ERR_PTR(err) : write_snapshot(snapshot, payer);
	pts_snapshot_destroy(snapshot);
	if (!IS_ERR_OR_NULL(mm))
		mmput(mm);
	return note_file;
}

static int event_open(struct inode *inode, struct file *file)
{
	u64 id = (unsigned long)inode->i_private;
	struct pts_recorder *recorder;

	if (file->f_mode & FMODE_WRITE)
		return -EPERM;
	recorder = pts_registry_get_from(id);
	if (!recorder || recorder->target.id != id) {
		pts_recorder_put(recorder);
		return -ENOENT;
	}
	file->private_data = snapshot_recorder(recorder, pts_budget_payer(file->f_cred));
	return PTR_ERR_OR_ZERO(file->private_data);
}

static int event_release(struct inode *inode, struct file *file)
{
	pts_budget_refund_copy(pts_budget_payer(file->f_cred),
			       pts_note_file_size(file->private_data));
	return pts_note_file_release(inode, file);
}

const struct file_operations pts_event_file_operations = {
	.owner = THIS_MODULE,
	.open = event_open,
	.read = pts_note_file_read,
	.llseek = pts_note_file_llseek,
	.release = event_release,
};

static struct pts_note_file *snapshot_process(struct task_struct *task, kuid_t payer)
{
	struct ptsnap_cause cause = { .reason = PTSNAP_REASON_SNAPSHOT, .cpu = -1, .tid = -1 };
	struct pts_note_file *note_file;
	struct pts_snapshot *snapshot;
	struct mm_struct *mm;
	int err;

	snapshot = pts_snapshot_create_from_machine(task, task_active_pid_ns(current), false);
	if (IS_ERR(snapshot))
		return ERR_CAST(snapshot);
	mm = get_task_mm(task);
	err = mm ? pts_snapshot_take_from_machine(snapshot, task, mm, &cause) : -ESRCH;
	note_file = err ? ERR_PTR(err) : write_snapshot(snapshot, payer);
	pts_snapshot_destroy(snapshot);
	if (mm)
		mmput(mm);
	return note_file;
}

/*
 * Returns the descriptor of a snapshot of @task's process, or a negative errno.  The caller may
 * trace @task, and holds its exec_update_lock.
 */
int pts_event_file_of_process(struct task_struct *task)
{
	kuid_t payer = pts_budget_payer(current_cred());
	struct pts_note_file *note_file = snapshot_process(task, payer);
	int fd;

	if (IS_ERR(note_file))
		return PTR_ERR(note_file);
	fd = anon_inode_getfd("[ptsnap]", &pts_event_file_operations, note_file,
			      O_RDONLY | O_CLOEXEC);
	if (fd < 0) {
		pts_budget_refund_copy(payer, pts_note_file_size(note_file));
		kvfree(note_file);
	}
	return fd;
}
