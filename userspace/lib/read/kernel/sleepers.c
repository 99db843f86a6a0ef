// SPDX-License-Identifier: GPL-2.0
/*
 * The tasks that were on no CPU: the registers that the scheduler saved for each, and the mutex
 * that it waits for.
 *
 * Before Linux 6.17 nothing leads from a task to its mutex.  But a pointer to that is among the
 * words at the top of its stack, and the mutex's list of waiters then leads back to the task.
 */
#include "base/set.h"
#include "read/kernel/readers.h"

#define TASK "task_struct"
#define SWITCH_FRAME "inactive_task_frame"

#define TASK_UNINTERRUPTIBLE 2

/* The low bits of a mutex's owner are flags. */
#define MUTEX_HAS_WAITERS 1
#define MUTEX_FLAGS 7

/* How much of a stack is searched.  It covers the frames of __schedule() and __mutex_lock(). */
#define SEARCHED_BYTES 512

#define MAX_STACK_SIZE (64 << 10)

struct sleepers {
	struct kernel *kernel;
	struct set tasks; /* the address of each */
	struct set tried; /* the words that were taken for mutexes */
};

static int tid_of(struct kernel *kernel, u64 task)
{
	return (int)kernel_field(kernel, task, TASK, "pid");
}

/* Returns the task of the struct mutex_waiter at @waiter, or 0 if that is none. */
static u64 task_of_waiter(struct sleepers *sleepers, u64 waiter)
{
	struct kernel *kernel = sleepers->kernel;
	u64 task = kernel_field(kernel, waiter, "mutex_waiter", "task");

	if (!set_has(&sleepers->tasks, task))
		return 0;
	return waiter - kernel_field(kernel, task, TASK, "stack") < MAX_STACK_SIZE ? task : 0;
}

/* If @mutex is one, add all that wait for it.  Their list is a ring, with or without a head. */
static void add_waiters(struct sleepers *sleepers, u64 mutex)
{
	struct kernel *kernel = sleepers->kernel;
	bool has_head = kernel_has(kernel, "mutex", "wait_list");
	u64 owner = kernel_field(kernel, mutex, "mutex", "owner"), task;
	u64 first = kernel_field(kernel, mutex, "mutex",
				 has_head ? "wait_list.next" : "first_waiter");
	struct waiter waiter = {
		.owner_is_gone = !set_has(&sleepers->tasks, owner & ~MUTEX_FLAGS),
		.mutex = mutex,
	};

	if (!(owner & MUTEX_HAS_WAITERS) || !is_kernel_address(owner) ||
	    (has_head && kernel_field(kernel, first, "list_head", "prev") !=
				 mutex + kernel_offset(kernel, "mutex", "wait_list")))
		return;
	waiter.owner = waiter.owner_is_gone ? -1 : tid_of(kernel, owner & ~MUTEX_FLAGS);
	if (!waiter.owner_is_gone)
		waiter.owner_start = kernel_field(kernel, owner & ~MUTEX_FLAGS, TASK, "start_time");
	for (u64 at = first; (task = task_of_waiter(sleepers, at));
	     at = kernel_field(kernel, at, "list_head", "next")) {
		waiter.tid = tid_of(kernel, task);
		if (recording_waiter(kernel->recording, waiter.tid))
			break;
		recording_add_waiter(kernel->recording, &waiter);
	}
}

static void find_mutex(struct sleepers *sleepers, const struct sleeper *sleeper, u64 sp)
{
	struct kernel *kernel = sleepers->kernel;

	for (u64 at = sp;
	     at - sp < SEARCHED_BYTES && !recording_waiter(kernel->recording, sleeper->tid);
	     at += sizeof(u64)) {
		u64 word = kernel_number(kernel, at, sizeof(u64));

		if (is_kernel_address(word) && set_add(&sleepers->tried, word))
			add_waiters(sleepers, word);
		kernel_clear_fault(kernel);
	}
}

/* Fill in the registers with which @task would go on.  Returns its stack pointer as it was saved. */
static u64 read_switch_frame(struct kernel *kernel, u64 task, struct sleeper *sleeper)
{
	u64 sp;

	if (dump_arch(kernel->dump) == &arch_arm64) {
		sleeper->ip = kernel_field(kernel, task, TASK, "thread.cpu_context.pc") |
			      kernel->recording->frame_chain.signature_mask;
		sleeper->bp = kernel_field(kernel, task, TASK, "thread.cpu_context.fp");
		sleeper->sp = kernel_field(kernel, task, TASK, "thread.cpu_context.sp");
		return sleeper->sp;
	}
	if (dump_arch(kernel->dump) == &arch_ppc64) {
		sleeper->sp = kernel_number(kernel, kernel_field(kernel, task, TASK, "thread.ksp"),
					    sizeof(u64));
		sleeper->ip = kernel_number(kernel, sleeper->sp + PPC64_LINK_SLOT, sizeof(u64));
		return sleeper->sp;
	}
	sp = kernel_field(kernel, task, TASK, "thread.sp");
	sleeper->ip = kernel_field(kernel, sp, SWITCH_FRAME, "ret_addr");
	sleeper->sp = sp + kernel_offset(kernel, SWITCH_FRAME, "ret_addr") + sizeof(u64);
	sleeper->bp = kernel_field(kernel, sp, SWITCH_FRAME, "bp");
	return sp;
}

static void read_sleeper(struct sleepers *sleepers, u64 task)
{
	struct kernel *kernel = sleepers->kernel;
	u64 state = kernel_field(kernel, task, TASK,
				 kernel_has(kernel, TASK, "__state") ? "__state" : "state");
	struct sleeper sleeper = { tid_of(kernel, task) };
	u64 sp = read_switch_frame(kernel, task, &sleeper);

	if (kernel->fault[0] ||
	    (kernel_has(kernel, TASK, "on_cpu") && kernel_field(kernel, task, TASK, "on_cpu")))
		return;
	*array_push(&kernel->recording->sleepers) = sleeper;
	if (state & TASK_UNINTERRUPTIBLE)
		find_mutex(sleepers, &sleeper, sp);
}

void kernel_read_sleepers(struct kernel *kernel, const struct addresses *tasks)
{
	struct sleepers sleepers = { kernel };

	array_for_each(task, &tasks->all)
		set_add(&sleepers.tasks, *task);
	/* A task that has exited has no stack, which is no loss. */
	array_for_each(task, &tasks->all) {
		read_sleeper(&sleepers, *task);
		kernel_clear_fault(kernel);
	}
	set_release(&sleepers.tasks);
	set_release(&sleepers.tried);
}
