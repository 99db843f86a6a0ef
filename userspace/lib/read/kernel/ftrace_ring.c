// SPDX-License-Identifier: GPL-2.0
/*
 * One CPU's ftrace ring buffer: the pages that its "trace" file would have shown.
 *
 * The pages are on a circular list.  The head page is the oldest, and the commit page is
 * the newest.  One more, the reader page, has been swapped out of the list and may be
 * partly consumed.  A crash can leave the list broken, and then as many pages as can still
 * be reached are read.
 */
#include "base/set.h"
#include "read/kernel/readers.h"

/* The low bits of a "next" pointer are set if it leads to the head page. */
#define LINK_FLAGS UINT64_C(3)
/* The bytes written, in buffer_page.write.  The higher bits count nested writers. */
#define WRITE_MASK 0xfffff

#define RING "ring_buffer_per_cpu"
/* A buffer_page starts with its list_head, so a link is also the address of the structure. */
#define PAGE "buffer_page"

struct ring_walk {
	struct kernel *kernel;
	struct ftrace_cpu *cpu;
	u32 page_size;
	u8 *events; /* a buffer for one page's events */
	u64 lost; /* events lost since the last page that was added */
	struct set seen; /* the pages visited, in case the list loops */
};

/*
 * How many bytes at the start of @events are events with known ids.  This finds where
 * corruption starts, since garbage rarely has the id of a real event.
 */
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
static size_t count_valid(struct kernel *kernel, u64 address, size_t size, u8 *scratch)
{
	struct bytes events = { scratch,
				kernel->memory->read(kernel->memory, address, scratch, size) };

	if (events.size < size)
		kernel_fault(kernel, "%s", dump_failure_reason(kernel->dump));
	else if (ftrace_events_are_whole(events))
		return size;
	kernel_fault(kernel, "it is corrupt");
	return count_known(&kernel->recording->ftrace, events);
}

/* Returns the unread events of the page at @header.  @scratch has @page_size bytes. */
static struct ftrace_page read_page(struct kernel *kernel, u64 header, u32 consumed, u8 *scratch,
				    u32 page_size)
{
	struct ftrace_page found = {
		.address = header + sizeof(struct ftrace_page_header) + consumed,
		.time = kernel_number(kernel, header, sizeof(u64)),
	};
	u64 commit = kernel_number(kernel, header + offsetof(struct ftrace_page_header, commit),
				   sizeof(u64));
	u64 size = commit & FTRACE_COMMIT_SIZE;

	/* That is how a kernel marks a page of an earlier boot's that it found damaged. */
	if (commit == FTRACE_COMMIT_LOST)
		found.lost = FTRACE_LOST_UNCOUNTED;
	if (size > page_size - sizeof(struct ftrace_page_header))
		kernel_fault(kernel, "it is corrupt");
	if (!kernel->fault[0] && size > consumed &&
	    recording_afford(kernel->recording, page_size, "ftrace's pages"))
		found.size = count_valid(kernel, found.address, size - consumed, scratch);
	return found;
}

/* Give @page the events that were @lost before it.  Returns those lost before the next. */
static u64 pass_loss(struct kernel *kernel, struct ftrace_page *page, u64 lost)
{
	if (page->size || page->is_unchecked) {
		page->lost = lost;
		lost = 0;
	} else {
		lost |= page->lost;
	}
	return kernel_lost(kernel, "a page of ftrace events") ? FTRACE_LOST_UNCOUNTED : lost;
}

struct late_checker {
	struct page_checker checker;
	struct kernel kernel; /* with no types */
};

static void check_late(struct page_checker *checker, const struct ftrace_cpu *cpu, size_t index,
		       u8 *scratch, u32 page_size)
{
	struct kernel *kernel = &container_of(checker, struct late_checker, checker)->kernel;
	struct ftrace_page *page = &cpu->pages.items[index];
	u64 lost = page->lost;

	*page = read_page(kernel, page->address - sizeof(struct ftrace_page_header), 0, scratch,
			  page_size);
	lost = pass_loss(kernel, page, lost);
	if (index + 1 < cpu->pages.count)
		page[1].lost |= lost;
}

struct page_checker *kernel_create_checker(const struct kernel *kernel)
{
	const struct late_checker late = { { check_late },
					   { kernel->recording, kernel->dump, kernel->memory } };

	return xmemdup(&late, sizeof(late));
}

static void add_page(struct ring_walk *walk, u64 page, u32 consumed, u64 consumed_time)
{
	struct kernel *kernel = walk->kernel;
	u64 written = kernel_field(kernel, page, PAGE, "write") & WRITE_MASK;
	u64 header = kernel_field(kernel, page, PAGE, "page"), word;
	struct ftrace_page found = { header + sizeof(struct ftrace_page_header) };

	found.is_unchecked = kernel->checks_late && written && walk->cpu->pages.count &&
			     !kernel->fault[0];
	/*
	 * An empty page may be all zeros, which "makedumpfile -E" rightly leaves out, so
	 * its absence is no loss.  But read it if it is there: in a persistent ring
	 * buffer, a page that an earlier boot filled also counts no bytes as written.
	 */
	if (!found.is_unchecked &&
	    (written || memory_read(kernel->memory, header, &word, sizeof(word))))
		found = read_page(kernel, header, consumed, walk->events, walk->page_size);
	if (consumed)
		found.time = consumed_time;
	found.is_inherited = !written;
	walk->lost = pass_loss(kernel, &found, walk->lost);
	if (found.size || found.is_unchecked)
		*array_push(&walk->cpu->pages) = found;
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

/* The "next" pointer of @page, with its flags; or 0 if the next page does not point back. */
static u64 next_link(struct kernel *kernel, u64 page)
{
	u64 link = kernel_field(kernel, page, PAGE, "list.next");

	if (!kernel_afford(kernel, KERNEL_STEP_COST) ||
	    kernel_field(kernel, link & ~LINK_FLAGS, PAGE, "list.prev") != page)
		link = 0;
	kernel_clear_fault(kernel);
	return link;
}

/* Add the pages from @page on, up to a break in the list or a page that was seen before. */
static void add_run(struct ring_walk *walk, u64 page)
{
	while (page && set_add(&walk->seen, page)) {
		add_page(walk, page, 0, 0);
		page = next_link(walk->kernel, page) & ~LINK_FLAGS;
	}
	walk->lost = FTRACE_LOST_UNCOUNTED;
}

/*
 * Add the pages that are older than a break in the list.  They are reached from the head
 * page, found by walking on from @newest, and from @noted_head, the ring's own head_page.
 */
static void add_older_runs(struct ring_walk *walk, u64 newest, u64 noted_head)
{
	u64 link = next_link(walk->kernel, newest);

	/* next_link() checks each back pointer, so a loop can only return to @newest. */
	while (link && link != newest && !(link & LINK_FLAGS))
		link = next_link(walk->kernel, link);
	add_run(walk, link & LINK_FLAGS ? link & ~LINK_FLAGS : 0);
	add_run(walk, noted_head);
}

/* Prefetch @count of @pages.  They are read from the array's end; skip the next @skipped. */
static void prefetch_pages(struct kernel *kernel, const struct addresses *pages, size_t skipped,
			   size_t count)
{
	size_t end = pages->all.count - min_u64(pages->all.count, skipped);
	u64 headers[MAX_PREFETCH];

	if (kernel->checks_late)
		return;
	count = min_u64(end, count);
	for (size_t i = 0; i < count; i++)
		headers[i] = kernel_field(kernel, pages->all.items[end - 1 - i], PAGE, "page");
	kernel_clear_fault(kernel);
	memory_prefetch(kernel->memory, headers, count);
}

/* head_page is stale if the ring wrapped with no reader, so walk back from the newest page. */
static void add_ring(struct ring_walk *walk, u64 newest, u64 noted_head)
{
	size_t batch = MAX_PREFETCH * PAGE_BYTES / dump_page_size(walk->kernel->dump);
	struct addresses pages = {};

	if (!walk_back(walk, newest, &pages)) {
		kernel_lost(walk->kernel, "all of an ftrace ring");
		add_older_runs(walk, newest, noted_head);
	}
	prefetch_pages(walk->kernel, &pages, 0, batch);
	for (size_t added = 0; pages.all.count; added++) {
		if (added % batch == 0)
			prefetch_pages(walk->kernel, &pages, batch, batch);
		add_page(walk, pages.all.items[--pages.all.count], 0, 0);
	}
	free(pages.all.items);
}

void kernel_read_ring(struct kernel *kernel, u64 ring, u32 page_size, struct ftrace_cpu *cpu)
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
	/* The reader page is outside the list, and older than every page on it. */
	add_page(&walk, reader, kernel_field(kernel, reader, PAGE, "read"), read_time);
	walk.lost |= overwritten;
	/*
	 * If a reader has caught up, the writer is on the reader page and the list has
	 * nothing new.
	 */
	if (newest != reader)
		add_ring(&walk, newest, noted_head);
	set_release(&walk.seen);
	free(walk.events);
}
