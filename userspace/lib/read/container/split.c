// SPDX-License-Identifier: GPL-2.0
/*
 * A vmcore that "makedumpfile --split" wrote as several files.  Each part is a kdump file
 * with all the notes, and with the pages of one range of addresses.
 */
#include "read/container/container.h"

struct split {
	struct container container;
	size_t count;
	struct container *parts[]; /* by their start */
};

static enum page_state read_page(struct container *container, u64 address, u8 *page)
{
	struct split *split = container_of(container, struct split, container);

	for (size_t i = 0; i < split->count; i++) {
		struct container *part = split->parts[i];

		if (address >= part->part.start && address < part->part.end &&
		    part->page_size == container->page_size)
			return part->read_page(part, address, page);
	}
	return address < split->parts[0]->part.memory_end ? PAGE_IN_MISSING_PART : PAGE_NOT_MEMORY;
}

static u64 next_page(struct container *container, u64 address)
{
	struct split *split = container_of(container, struct split, container);

	for (size_t i = 0; i < split->count; i++) {
		struct container *part = split->parts[i];
		u64 next;

		if (address >= part->part.end)
			continue;
		next = part->next_page(part, max_u64(address, part->part.start));
		if (next < part->part.end)
			return next;
	}
	return NO_PAGE;
}

static void destroy(struct container *container)
{
	struct split *split = container_of(container, struct split, container);

	for (size_t i = 0; i < split->count; i++)
		split->parts[i]->destroy(split->parts[i]);
	free(split);
}

static int compare_parts(const void *a, const void *b)
{
	return compare_u64((*(struct container *const *)a)->part.start,
			   (*(struct container *const *)b)->part.start);
}

struct container *container_join(struct container *const *parts, size_t count)
{
	struct split *split = xzalloc(sizeof(*split) + count * sizeof(struct container *));
	u64 covered = 0;

	split->count = count;
	memcpy(split->parts, parts, count * sizeof(struct container *));
	sort_items(split->parts, count, sizeof(struct container *), compare_parts);
	for (size_t i = 0; i < count && split->parts[i]->part.start <= covered; i++)
		covered = max_u64(covered, split->parts[i]->part.end);
	split->container = (struct container){ NULL,
					       parts[0]->notes,
					       read_page,
					       next_page,
					       destroy,
					       .page_size = parts[0]->page_size,
					       .arch = parts[0]->arch,
					       .lacks_parts = covered < parts[0]->part.memory_end };
	return &split->container;
}
