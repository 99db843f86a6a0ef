// SPDX-License-Identifier: GPL-2.0
/* Reading ftrace's instances, with their clocks and snapshot buffers. */
#include "read/kernel/readers.h"

/* An entry of trace_clocks[] is a function, a name and an int.  Its type has no name to look up. */
#define CLOCK_ENTRY_SIZE (3 * sizeof(u64))
#define CLOCK_NAME_OFFSET sizeof(u64)

/* Add the struct trace_buffer at @address to the recording.  Returns NULL if it is unreadable. */
static struct ftrace_buffer *read_buffer(struct kernel *kernel, u64 address, const char *name,
					 const char *clock)
{
	u64 rings = kernel_field(kernel, address, "trace_buffer", "buffers"), order = 0;
	struct ftrace_buffer *buffer;

	if (kernel_has(kernel, "trace_buffer", "subbuf_order"))
		order = kernel_field(kernel, address, "trace_buffer", "subbuf_order");
	if (kernel->recording->ftrace.buffers.count >= FTRACE_MAX_BUFFERS)
		kernel_fault(kernel, "there are over %d", FTRACE_MAX_BUFFERS);
	if (kernel->fault[0])
		return NULL;

	buffer = ftrace_add_buffer(&kernel->recording->ftrace, name, clock,
				   min_u64((u64)dump_page_size(kernel->dump) << min_u64(order, 32),
					   FTRACE_MAX_PAGE_SIZE));
	if (kernel->checks_late)
		buffer->checker = kernel_create_checker(kernel);
	for (u32 number = 0; number < kernel->nr_cpus; number++) {
		u64 ring = kernel_number(kernel, rings + number * sizeof(u64), sizeof(u64));
		struct ftrace_cpu cpu = { .cpu = number };

		if (!kernel_afford(kernel, KERNEL_STEP_COST))
			break;
		if (!kernel_lost(kernel, "an ftrace ring") && ring)
			kernel_read_ring(kernel, ring, buffer->page_size, &cpu);
		if (cpu.pages.count)
			*array_push(&buffer->cpus) = cpu;
	}
	return buffer;
}

static char *read_clock(struct kernel *kernel, u64 instance)
{
	u64 entry = kernel_need_symbol(kernel, "trace_clocks") +
		    kernel_field(kernel, instance, "trace_array", "clock_id") * CLOCK_ENTRY_SIZE;
	char *name = kernel_string(kernel,
				   kernel_number(kernel, entry + CLOCK_NAME_OFFSET, sizeof(u64)));

	if (!kernel_lost(kernel, "which clock ftrace used") && *name)
		return name;
	free(name);
	return xstrdup("local");
}

/* The address of the snapshot buffer of @instance, or 0 if it has none. */
static u64 find_snapshot(struct kernel *kernel, u64 instance)
{
	const char *member = kernel_has(kernel, "trace_array", "snapshot_buffer.buffer") ?
				     "snapshot_buffer.buffer" :
				     "max_buffer.buffer";

	if (!kernel_has(kernel, "trace_array", member) ||
	    !kernel_field(kernel, instance, "trace_array", "allocated_snapshot"))
		return 0;
	return kernel_field(kernel, instance, "trace_array", member);
}

static char *read_name(struct kernel *kernel, u64 instance)
{
	char *name = kernel_text(kernel, instance, "trace_array", "name");

	kernel_lost(kernel, "an ftrace instance's name");
	if (*name)
		return name;
	free(name);
	return xstrdup("unnamed");
}

static void read_instance(struct kernel *kernel, u64 instance, bool is_top)
{
	char *clock = read_clock(kernel, instance);
	char *name = is_top ? xstrdup("") : read_name(kernel, instance);
	char *snapshot_name = xasprintf("%s%ssnapshot", name, is_top ? "" : "_");
	struct ftrace_buffer *buffer;
	u64 snapshot;

	buffer = read_buffer(kernel,
			     kernel_field(kernel, instance, "trace_array", "array_buffer.buffer"),
			     name, clock);
	if (buffer && kernel_has(kernel, "trace_array", "range_addr_start") &&
	    kernel_field(kernel, instance, "trace_array", "range_addr_start"))
		kernel_set_apart(kernel, instance, buffer);
	kernel_lost(kernel, "an ftrace instance");

	snapshot = find_snapshot(kernel, instance);
	buffer = snapshot ? read_buffer(kernel, snapshot, snapshot_name, clock) : NULL;
	if (buffer)
		buffer->snapshot_of = xstrdup(name);
	kernel_lost(kernel, "an ftrace snapshot");
	free(snapshot_name);
	free(name);
	free(clock);
}

void kernel_read_instances(struct kernel *kernel, u64 top)
{
	struct addresses instances;

	read_instance(kernel, top, true);
	instances = kernel_list(kernel, kernel_need_symbol(kernel, "ftrace_trace_arrays"),
				"trace_array", "list");
	kernel_lost(kernel, "every ftrace instance");
	array_for_each(instance, &instances.all)
		if (*instance != top)
			read_instance(kernel, *instance, false);
	free(instances.all.items);
}
