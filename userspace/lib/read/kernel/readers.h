/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The readers of a crashed kernel's data structures.  Each adds what it can read to
 * kernel->recording, and records a loss for what it cannot.
 */
#ifndef PTSNAP_READ_KERNEL_READERS_H
#define PTSNAP_READ_KERNEL_READERS_H

#include "read/kernel/structs.h"

/* These five work even if kernel->types is NULL.  All the others need the types. */
void kernel_read_log(struct kernel *kernel);
void kernel_read_machine(struct kernel *kernel);
void kernel_read_registers(struct kernel *kernel);
void kernel_read_cause(struct kernel *kernel);
void kernel_read_unwinding(struct kernel *kernel);

/* Read how the kernel's clocks relate to each other and to the TSC. */
void kernel_read_clock(struct kernel *kernel);

/* Add the symbols of modules, BPF programs and ftrace's trampolines, and modules' ORC tables. */
void kernel_read_module_symbols(struct kernel *kernel);

/* Read the buffers of every ftrace instance.  @top is the top-level one's struct trace_array. */
void kernel_read_instances(struct kernel *kernel, u64 top);

/*
 * Add to @cpu the pages of the struct ring_buffer_per_cpu at @ring.  Read the formats
 * first: they help to tell where a page is corrupt.
 */
void kernel_read_ring(struct kernel *kernel, u64 ring, u32 page_size, struct ftrace_cpu *cpu);

/*
 * If @buffer, of the struct trace_array at @instance, has pages from an earlier boot, move them to
 * the recording's previous_boot, and set kernel->move.
 */
void kernel_set_apart(struct kernel *kernel, u64 instance, struct ftrace_buffer *buffer);

/* Returns a checker for the pages that it leaves unchecked.  The caller frees that. */
struct page_checker *kernel_create_checker(const struct kernel *kernel);

/* Read the format of every trace event. */
void kernel_read_formats(struct kernel *kernel);

/* Read the strings that tracefs lists in printk_formats. */
void kernel_read_strings(struct kernel *kernel);

/* Read the task names that tracefs lists in saved_cmdlines. */
void kernel_read_saved_names(struct kernel *kernel);

/* The address of each task_struct, except the idle tasks'.  The caller frees all.items. */
struct addresses kernel_find_tasks(struct kernel *kernel);

/* Name each of the tasks that were alive at the crash, and add those that were asleep. */
void kernel_read_tasks(struct kernel *kernel);

/* Add those of @tasks that were asleep, and the mutexes that they wait for. */
void kernel_read_sleepers(struct kernel *kernel, const struct addresses *tasks);

/* Add to @space the executable mappings that the task_struct at @task had at the crash. */
void kernel_read_mappings(struct kernel *kernel, u64 task, struct space *space);
/* Read the names and executable mappings of those of @tasks whose user mode was traced. */
void kernel_read_processes(struct kernel *kernel, const struct addresses *tasks);
/* The same for all tasks, if the module recorded the whole machine. */
void kernel_read_machine_processes(struct kernel *kernel);

#endif
