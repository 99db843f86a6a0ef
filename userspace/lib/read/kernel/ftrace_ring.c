// SPDX-License-Identifier: GPL-2.0
/* One CPU's ftrace ring: the pages that its "trace" file would have shown. */
#include "base/set.h"
#include "read/kernel/readers.h"

/* The low bits of a "next" pointer say that it leads to the head, the oldest page. */
#define LINK_FLAGS UINT64_C(3)
/* The rest of that word counts the writers that interrupted one another. */
#define WRITE_MASK 0xfffff

#define RING "ring_buffer_per_cpu"
/* It starts with its list_head, so a link points at the structure. */
#define PAGE "buffer_page"

struct ring_walk {
	struct kernel *kernel;
	struct ftrace_cpu *cpu;
	u32 page_size;
	u8 *events; /* room for a page's */
	u64 lost; /* since the last page that was added */
	struct set seen;
};

/* Past a corrupt place, what looks like an event rarely has the number of one. */
static size_t count_known(const struct ftrace *ftrace, struct bytes events)
{
	size_t length, total = 0;
	bool known = true;
	u32 id;

	while (known && (length = ftrace_next_event(events, &id))) {
		known = id == FTRACE_NO_EVENT;
		array_for_each(format, &ftrace->formats)
			known |= format->id == id;
		total += known ? bytes_take(&events, length).size : 0;
	}
	return total;
}

/* How many of the @size bytes at @address are whole events.  Fewer than all is a fault. */
static size_t count_sound(struct ring_walk *walk, u64 address, size_t size)
{
	struct kernel *kernel = walk->kernel;
	struct bytes events = { walk->events,
				kernel->memory->read(kernel->memory, address, walk->events, size) };

	if (events.size < size)
		kernel_fault(kernel, "%s", dump_why(kernel->dump));
	else if (ftrace_events_are_whole(events))
		return size;
	kernel_fault(kernel, "it is corrupt");
	return count_known(&kernel->recording->ftrace, events);
}

static void read_page(struct ring_walk *walk, u64 header, u32 consumed, u64 consumed_time)
{
	struct kernel *kernel = walk->kernel;
	struct ftrace_page found = {
		.address = header + sizeof(struct ftrace_page_header) + consumed,
		.time = consumed ? consumed_time : kernel_number(kernel, header, sizeof(u64)),
		.lost = walk->lost,
	};
	u64 size = kernel_number(kernel, header + offsetof(struct ftrace_page_header, commit),
				 sizeof(u64)) &
		   FTRACE_COMMIT_SIZE;

	if (size > walk->page_size - sizeof(struct ftrace_page_header))
		kernel_fault(kernel, "it is corrupt");
	if (!kernel->fault[0] && size > consumed &&
	    recording_afford(kernel->recording, walk->page_size, "ftrace's pages"))
		found.size = count_sound(walk, found.address, size - consumed);
	if (found.size) {
		*array_push(&walk->cpu->pages) = found;
		walk->lost = 0;
	}
}

static void add_page(struct ring_walk *walk, u64 page, u32 consumed, u64 consumed_time)
{
	struct kernel *kernel = walk->kernel;
	u64 written = kernel_field(kernel, page, PAGE, "write") & WRITE_MASK;
	u64 header = kernel_field(kernel, page, PAGE, "page"), word;

	/*
	 * An empty one may be all zeros, which "makedumpfile -E" rightly leaves out.  But
	 * one that an earlier boot filled counts nothing as written either.
	 */
	if (written || memory_read(kernel->memory, header, &word, sizeof(word)))
		read_page(walk, header, consumed, consumed_time);
	if (kernel_lost(kernel, "a page of ftrace events"))
		walk->lost = FTRACE_LOST_UNCOUNTED;
}

/* Collect the pages from @page backwards.  Returns whether that reached the head. */
static bool walk_back(struct ring_walk *walk, u64 page, struct addresses *pages)
{
	struct kernel *kernel = walk->kernel;

	while (kernel_afford(kernel, KERNEL_STEP_COST) && set_add(&walk->seen, page)) {
		u64 before = kernel_field(kernel, page, PAGE, "list.prev");
		u64 link = kernel_field(kernel, before, PAGE, "list.next");

		*array_push(&pages->all) = page;
		if ((link & ~LINK_FLAGS) != page)
			break;
		if (link & LINK_FLAGS)
			return true;
		page = before;
	}
	kernel_fault(kernel, "its list is broken; the kernel was changing it, or it is corrupt");
	return false;
}

/* Or 0, if that is where the ring breaks. */
static u64 next_link(struct kernel *kernel, u64 page)
{
	u64 link = kernel_field(kernel, page, PAGE, "list.next");

	if (!kernel_afford(kernel, KERNEL_STEP_COST) ||
	    kernel_field(kernel, link & ~LINK_FLAGS, PAGE, "list.prev") != page)
		link = 0;
	kernel_forget(kernel);
	return link;
}

static void add_run(struct ring_walk *walk, u64 page)
{
	while (page && set_add(&walk->seen, page)) {
		add_page(walk, page, 0, 0);
		page = next_link(walk->kernel, page) & ~LINK_FLAGS;
	}
	walk->lost = FTRACE_LOST_UNCOUNTED;
}

/* What lies before a break is reached from the head, and from where that once was. */
static void add_older_runs(struct ring_walk *walk, u64 newest, u64 noted_head)
{
	u64 link = next_link(walk->kernel, newest);

	/* Each page points back, so a loop must come round to the first. */
	while (link && link != newest && !(link & LINK_FLAGS))
		link = next_link(walk->kernel, link);
	add_run(walk, link & LINK_FLAGS ? link & ~LINK_FLAGS : 0);
	add_run(walk, noted_head);
}

/* @pages are added from the end.  A batch of them will be, after @skipped others. */
static void expect_pages(struct kernel *kernel, const struct addresses *pages, size_t skipped)
{
	size_t end = pages->all.count - min_u64(pages->all.count, skipped);
	size_t count = min_u64(end, MAX_EXPECTED);
	u64 headers[MAX_EXPECTED];

	for (size_t i = 0; i < count; i++)
		headers[i] = kernel_field(kernel, pages->all.items[end - 1 - i], PAGE, "page");
	kernel_forget(kernel);
	memory_expect(kernel->memory, headers, count);
}

/* head_page is stale in a ring that has wrapped with nobody reading, so start at the end. */
static void add_ring(struct ring_walk *walk, u64 newest, u64 noted_head)
{
	struct addresses pages = {};

	if (!walk_back(walk, newest, &pages)) {
		kernel_lost(walk->kernel, "all of an ftrace ring");
		add_older_runs(walk, newest, noted_head);
	}
	expect_pages(walk->kernel, &pages, 0);
	for (size_t added = 0; pages.all.count; added++) {
		if (added % MAX_EXPECTED == 0)
			expect_pages(walk->kernel, &pages, MAX_EXPECTED);
		add_page(walk, pages.all.items[--pages.all.count], 0, 0);
	}
	free(pages.all.items);
}

void linux_read_ring(struct kernel *kernel, u64 ring, u32 page_size, struct ftrace_cpu *cpu)
{
	u64 reader = kernel_field(kernel, ring, RING, "reader_page");
	u64 newest = kernel_field(kernel, ring, RING, "commit_page");
	u64 noted_head = kernel_field(kernel, ring, RING, "head_page");
	u64 read_time = kernel_field(kernel, ring, RING, "read_stamp");
	u64 overwritten = kernel_field(kernel, ring, RING, "overrun") -
			  kernel_field(kernel, ring, RING, "last_overrun");
	struct ring_walk walk = { kernel, cpu, page_size };

	if (kernel_lost(kernel, "an ftrace ring"))
		return;
	walk.events = xzalloc(page_size);
	/* The reader's page is outside the ring, and older than all of it. */
	add_page(&walk, reader, kernel_field(kernel, reader, PAGE, "read"), read_time);
	walk.lost |= overwritten;
	/* Unless a reader has caught up with the writer, which then writes there. */
	if (newest != reader)
		add_ring(&walk, newest, noted_head);
	set_release(&walk.seen);
	free(walk.events);
}
