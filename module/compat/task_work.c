// SPDX-License-Identifier: GPL-2.0
/*
 * Queueing task work.  Only Debian and Ubuntu export task_work_add(), by a patch of
 * their own, so this serves on every kernel.
 *
 * Relies on task->task_works being a list that is pushed onto with a compare and
 * exchange, that a task runs when TIF_NOTIFY_RESUME is set and again as it exits, and
 * that it closes only after it has set PF_EXITING.  Also relies on the task passing
 * through its pi_lock between taking the list and running it.
 */
#include <linux/sched.h>

#include "compat/task_work.h"

/*
 * Have @task call @func with @work before it next enters user mode, or as it exits.
 * Returns -ESRCH if it is exiting already.  Any context but NMI.
 */
int pts_task_work_add(struct task_struct *task, struct callback_head *work, task_work_func_t func)
{
	struct callback_head *head;

	init_task_work(work, func);
	do {
		/* If this is the mark of a closed list, we must then see PF_EXITING. */
		head = smp_load_acquire(&task->task_works);
		if (READ_ONCE(task->flags) & PF_EXITING)
			return -ESRCH;
		work->next = head;
	} while (cmpxchg(&task->task_works, head, work) != head);
	set_tsk_thread_flag(task, TIF_NOTIFY_RESUME);
	if (task != current)
		kick_process(task);
	return 0;
}

/*
 * Take @work off @task's list.  Returns false if it is not there, as when the task is
 * about to run it.  Any context but NMI.
 */
bool pts_task_work_cancel(struct task_struct *task, struct callback_head *work)
{
	struct callback_head **link = &task->task_works, *next;
	unsigned long flags;

	raw_spin_lock_irqsave(&task->pi_lock, flags);
	/* Only the list's head can change under us, and a failed exchange reads it again. */
	while ((next = READ_ONCE(*link))) {
		if (next != work)
			link = &next->next;
		else if (cmpxchg(link, work, work->next) == work)
			break;
	}
	raw_spin_unlock_irqrestore(&task->pi_lock, flags);
	return next;
}
