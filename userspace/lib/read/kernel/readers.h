/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_KERNEL_READERS_H
#define PTSNAP_READ_KERNEL_READERS_H

#include "read/kernel/structs.h"

/* Each adds to kernel->recording what it can read, and says what it cannot. */

/* These four do without types. */
void linux_read_log(struct kernel *kernel);
void linux_read_machine(struct kernel *kernel);
void linux_read_registers(struct kernel *kernel);
void linux_read_cause(struct kernel *kernel);

void linux_read_clock(struct kernel *kernel);

/* Modules, BPF programs and ftrace's trampolines */
void linux_read_module_symbols(struct kernel *kernel);

/* The buffers of the instance at @top, and of all the others */
void linux_read_instances(struct kernel *kernel, u64 top);

/* One CPU's part of a buffer.  The formats help to tell what is corrupt. */
void linux_read_ring(struct kernel *kernel, u64 ring, u32 page_size, struct ftrace_cpu *cpu);

void linux_read_formats(struct kernel *kernel);

/* What tracefs calls printk_formats */
void linux_read_strings(struct kernel *kernel);

/* What it calls saved_cmdlines */
void linux_read_saved_names(struct kernel *kernel);

/* The tasks that were alive.  The caller frees the list. */
struct addresses linux_find_tasks(struct kernel *kernel);
void linux_read_task_names(struct kernel *kernel);

/* The final mappings of the process of @task, a task_struct */
void linux_read_mappings(struct kernel *kernel, u64 task, struct space *space);

#endif
