// SPDX-License-Identifier: GPL-2.0
/* The strings that ftrace's events refer to: format strings by address, and task names by pid. */
#include "read/kernel/readers.h"

#define MAX_STRINGS (1 << 20)
#define MAX_SAVED_NAMES (1 << 22)
#define TASK_NAME_SIZE 16

#define SAVED "saved_cmdlines_buffer"

static void read_string_at(struct kernel *kernel, u64 pointer)
{
	u64 address = kernel_number(kernel, pointer, sizeof(u64));
	char *text = address ? kernel_string(kernel, address) : NULL;

	if (!kernel_lost(kernel, "a trace_printk() format") && text)
		*array_push(&kernel->recording->ftrace.strings) = (struct ftrace_string){ address,
											  text };
	else
		free(text);
}

static void read_section(struct kernel *kernel, const char *start_name, const char *stop_name)
{
	u64 start = kernel_symbol(kernel, start_name);
	u64 count = (kernel_symbol(kernel, stop_name) - start) / sizeof(u64);

	for (u64 i = 0; start && i < min_u64(count, MAX_STRINGS); i++)
		read_string_at(kernel, start + i * sizeof(u64));
}

void kernel_read_strings(struct kernel *kernel)
{
	u64 modules = kernel_symbol(kernel, "trace_bprintk_fmt_list");
	struct addresses formats;

	read_section(kernel, "__start___trace_bprintk_fmt", "__stop___trace_bprintk_fmt");
	read_section(kernel, "__start___tracepoint_str", "__stop___tracepoint_str");
	if (!modules)
		return;
	formats = kernel_list(kernel, modules, "trace_bprintk_fmt", "list");
	kernel_lost(kernel, "the modules' trace_printk() formats");
	array_for_each(format, &formats.all)
		read_string_at(kernel, *format + kernel_offset(kernel, "trace_bprintk_fmt", "fmt"));
	free(formats.all.items);
}

/* Most tasks that wrote events have exited, so their names survive only in ftrace's cache. */
void kernel_read_saved_names(struct kernel *kernel)
{
	u64 saved = kernel_number(kernel, kernel_need_symbol(kernel, "savedcmd"), sizeof(u64));
	struct member slots = types_member(kernel->types, SAVED, "map_pid_to_cmdline");
	u64 count = kernel_field(kernel, saved, SAVED, "cmdline_num");
	u64 pids = kernel_field(kernel, saved, SAVED, "map_cmdline_to_pid");
	/*
	 * The map is indexed by a pid's low bits.  It has a power of two of slots, and one
	 * spare.
	 */
	u64 mask = slots.size / sizeof(u32) - 2;
	u64 names = types_member(kernel->types, SAVED, "saved_cmdlines").is_array ?
			    saved + kernel_offset(kernel, SAVED, "saved_cmdlines") :
			    kernel_field(kernel, saved, SAVED, "saved_cmdlines");

	for (u64 i = 0; i < min_u64(count, MAX_SAVED_NAMES) && !kernel->fault[0]; i++) {
		struct task_name task = { (int)kernel_number(kernel, pids + i * sizeof(u32),
							     sizeof(u32)) };

		/* An entry is stale unless the slot of its pid still leads back to it. */
		if (task.tid > 0 &&
		    kernel_number(kernel, saved + slots.offset + (task.tid & mask) * sizeof(u32),
				  sizeof(u32)) == i &&
		    memory_read(kernel->memory, names + i * TASK_NAME_SIZE, task.name,
				TASK_NAME_SIZE))
			*array_push(&kernel->recording->ftrace.names) = task;
	}
	kernel_lost(kernel, "the names of ftrace's tasks");
}
