// SPDX-License-Identifier: GPL-2.0
/* ftrace's ring buffers: the pages that its "trace" file would have shown. */
#include "linux/readers.h"

#define MAX_PAGE_ORDER 10

/* The low bits of a ring's "next" pointer say that it leads to the head page. */
#define LINK_FLAGS UINT64_C(3)

/* struct trace_clocks has no name in BTF: a function, a name and an int. */
#define CLOCK_ENTRY_SIZE (3 * sizeof(u64))
#define CLOCK_NAME_OFFSET sizeof(u64)

#define RING "ring_buffer_per_cpu"

/* A struct buffer_page starts with its list_head, so a link points at the page. */
static u64 next_link(struct kernel *kernel, u64 page)
{
	return kernel_field(kernel, page, "buffer_page", "list.next");
}

/* head_page itself is stale in a ring that has wrapped with nobody reading. */
static u64 find_head(struct kernel *kernel, u64 ring, u64 count)
{
	u64 page = kernel_field(kernel, ring, RING, "head_page"), link = page;

	for (u64 i = 0; i <= count && !kernel->fault[0]; i++) {
		link = next_link(kernel, link & ~LINK_FLAGS);
		if (link & LINK_FLAGS)
			return link & ~LINK_FLAGS;
	}
	/* A broken ring still has whatever follows the last head that was noted. */
	kernel_lost(kernel, "all of an ftrace ring");
	return page;
}

/* Returns the new entry, or NULL if the page holds no unread event. */
static struct ftrace_page *add_page(struct kernel *kernel, struct ftrace_cpu *cpu, u64 page,
				    u32 consumed)
{
	u64 address = kernel_field(kernel, page, "buffer_page", "page");
	u64 commit = kernel_number(kernel, address + offsetof(struct ftrace_page_header, commit),
				   sizeof(commit));
	struct ftrace_page *added;

	if (kernel_lost(kernel, "a page of ftrace events") ||
	    (commit & FTRACE_COMMIT_SIZE) <= consumed)
		return NULL;
	added = array_push(&cpu->pages);
	added->address = address;
	added->consumed = consumed;
	return added;
}

static void read_ring(struct kernel *kernel, u64 ring, struct ftrace_cpu *cpu)
{
	u64 reader = kernel_field(kernel, ring, RING, "reader_page");
	u64 newest = kernel_field(kernel, ring, RING, "commit_page");
	u64 count = kernel_field(kernel, ring, RING, "nr_pages");
	u64 lost = kernel_field(kernel, ring, RING, "overrun") -
		   kernel_field(kernel, ring, RING, "last_overrun");
	u64 read_time = kernel_field(kernel, ring, RING, "read_stamp");
	u64 page, head;
	struct ftrace_page *added;

	if (kernel->fault[0])
		return;
	/* The reader's page is outside the ring, and older than all of it. */
	added = add_page(kernel, cpu, reader, kernel_field(kernel, reader, "buffer_page", "read"));
	if (added)
		added->consumed_time = read_time;
	/* Unless a reader has caught up with the writer, which then writes there. */
	if (newest == reader)
		return;

	count = min_u64(count, UINT64_C(1) << 24);
	head = find_head(kernel, ring, count);
	page = head;
	do {
		added = add_page(kernel, cpu, page, 0);
		if (added) {
			added->lost = lost;
			lost = 0;
		}
		if (page == newest)
			break;
		page = next_link(kernel, page) & ~LINK_FLAGS;
	} while (page != head && count-- && !kernel->fault[0]);
}

/* Takes @name. */
static void read_buffer(struct kernel *kernel, u64 address, char *name, const char *clock)
{
	u64 rings = kernel_field(kernel, address, "trace_buffer", "buffers"), order = 0;
	struct ftrace_buffer *buffer;

	if (kernel_has(kernel, "trace_buffer", "subbuf_order"))
		order = kernel_field(kernel, address, "trace_buffer", "subbuf_order");
	if (kernel->fault[0]) {
		free(name);
		return;
	}

	buffer = array_push(&kernel->recording->ftrace.buffers);
	buffer->name = name;
	buffer->clock = xstrdup(clock);
	buffer->page_size = PAGE_BYTES << min_u64(order, MAX_PAGE_ORDER);
	for (u32 number = 0; number < kernel->nr_cpus; number++) {
		u64 ring = kernel_number(kernel, rings + number * sizeof(u64), sizeof(u64));
		struct ftrace_cpu cpu = { .cpu = number };

		if (ring)
			read_ring(kernel, ring, &cpu);
		kernel_lost(kernel, "all of an ftrace ring");
		if (cpu.pages.count)
			*array_push(&buffer->cpus) = cpu;
	}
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

/* Returns 0 if it has none. */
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

static void read_instance(struct kernel *kernel, u64 instance, bool is_top)
{
	char *clock = read_clock(kernel, instance);
	char *name = is_top ? xstrdup("") : kernel_text(kernel, instance, "trace_array", "name");
	u64 snapshot;

	read_buffer(kernel, kernel_field(kernel, instance, "trace_array", "array_buffer.buffer"),
		    xstrdup(is_top || *name ? name : "unnamed"), clock);
	kernel_lost(kernel, "an ftrace instance");

	snapshot = find_snapshot(kernel, instance);
	if (snapshot)
		read_buffer(kernel, snapshot, xasprintf("%s%ssnapshot", name, is_top ? "" : "_"),
			    clock);
	kernel_lost(kernel, "an ftrace snapshot");
	free(name);
	free(clock);
}

void linux_read_instances(struct kernel *kernel, u64 top)
{
	struct addresses instances;

	if (!top) {
		recording_miss(kernel->recording,
			       "cannot read ftrace: the kernel was built without it");
		return;
	}
	read_instance(kernel, top, true);
	instances = kernel_list(kernel, kernel_need_symbol(kernel, "ftrace_trace_arrays"),
				"trace_array", "list");
	kernel_lost(kernel, "every ftrace instance");
	array_for_each(instance, &instances.all)
		if (*instance != top)
			read_instance(kernel, *instance, false);
	free(instances.all.items);
}
