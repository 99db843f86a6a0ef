// SPDX-License-Identifier: GPL-2.0
/* The tasks that were alive at the crash: each thread of each process on init_task's list. */
#include "read/kernel/readers.h"

#define TASK "task_struct"

static void add_threads(struct kernel *kernel, u64 process, struct addresses *tasks)
{
	u64 signal = kernel_field(kernel, process, TASK, "signal");
	struct addresses threads =
		kernel_list(kernel, signal + kernel_offset(kernel, "signal_struct", "thread_head"),
			    TASK, "thread_node");

	array_for_each(thread, &threads.all)
		*array_push(&tasks->all) = *thread;
	free(threads.all.items);
}

struct addresses kernel_find_tasks(struct kernel *kernel)
{
	u64 head = kernel_need_symbol(kernel, "init_task") + kernel_offset(kernel, TASK, "tasks");
	struct addresses processes = kernel_list(kernel, head, TASK, "tasks"), tasks = {};

	array_for_each(process, &processes.all)
		add_threads(kernel, *process, &tasks);
	free(processes.all.items);
	kernel_lost(kernel, "every task");
	return tasks;
}

static void read_names(struct kernel *kernel, const struct addresses *tasks)
{
	array_for_each(task, &tasks->all) {
		char *name = kernel_text(kernel, *task, TASK, "comm");

		recording_name_task(kernel->recording,
				    (int)kernel_field(kernel, *task, TASK, "pid"), name,
				    strlen(name));
		free(name);
	}
	kernel_lost(kernel, "every task's name");
}

void kernel_read_tasks(struct kernel *kernel)
{
	struct addresses tasks = kernel_find_tasks(kernel);

	/* With ftrace's events alone, tasks keep the names that tracefs would give them. */
	if (recording_has_trace(kernel->recording))
		read_names(kernel, &tasks);
	kernel_read_sleepers(kernel, &tasks);
	free(tasks.all.items);
}
