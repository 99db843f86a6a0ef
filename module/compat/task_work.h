/* SPDX-License-Identifier: GPL-2.0 */
/* Task work, which upstream Linux offers to no module. */
#ifndef PTSNAP_COMPAT_TASK_WORK_H
#define PTSNAP_COMPAT_TASK_WORK_H

#include <linux/task_work.h>

int pts_task_work_add(struct task_struct *task, struct callback_head *work, task_work_func_t func);
bool pts_task_work_cancel(struct task_struct *task, struct callback_head *work);

#endif
