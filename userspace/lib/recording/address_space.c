// SPDX-License-Identifier: GPL-2.0
/*
 * Which mapping an address belonged to at a given time.  A recording has the mappings at
 * its start and at its end, and each new one in between.  It never has an munmap, but a
 * process does not run code that it has unmapped.
 */
#include "base/spans.h"
#include "recording/address_space.h"

struct space *space_create(int pid)
{
	struct space *space = xzalloc(sizeof(*space));

	space->pid = pid;
	space->first_seen = TIME_FINAL;
	return space;
}

void space_destroy(struct space *space)
{
	free(space->mappings.items);
	free(space->execs.items);
	free(space);
}

static int compare_mappings(const void *a, const void *b)
{
	const struct mapping *first = a, *second = b;

	return compare_u64(first->time, second->time) ?: compare_u64(first->start, second->start);
}

void space_finish(struct space *space)
{
	array_sort(&space->execs, compare_u64_at);
	array_sort(&space->mappings, compare_mappings);
}

size_t space_program(const struct space *space, u64 time)
{
	size_t low = 0, high = space->execs.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (space->execs.items[middle] <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Append to @copy those of @space's final mappings that nothing was mapped over after @time. */
static void copy_unchanged(struct space *copy, const struct space *space, u64 time)
{
	struct spans changed = {};

	array_for_each(mapping, &space->mappings)
		if (mapping->time > time && mapping->time != TIME_FINAL)
			spans_add(&changed, mapping->start, mapping->end - mapping->start, 0);
	spans_finish(&changed);
	array_for_each(mapping, &space->mappings) {
		const struct span *change;

		if (mapping->time != TIME_FINAL)
			continue;
		change = spans_from(&changed, mapping->start);
		if (change && change->start < mapping->end)
			continue;
		*array_push(&copy->mappings) = *mapping;
		/* Lay it under the recorded mappings, which may have build-ids. */
		copy->mappings.items[copy->mappings.count - 1].time = 0;
	}
	free(changed.all.items);
}

void space_inherit(struct space *child, const struct space *parent, u64 time, u64 complete_from,
		   bool trust_final)
{
	size_t program = space_program(parent, time), child_program = space_program(child, time);
	u64 from = max_u64(complete_from, parent->complete_from), start;
	struct space copy = {};

	if (time < from)
		return;
	if (program)
		from = max_u64(from, parent->execs.items[program - 1]);
	if (trust_final && program == parent->execs.count)
		copy_unchanged(&copy, parent, time);
	array_for_each(mapping, &parent->mappings)
		if (mapping->time >= from && mapping->time <= time)
			*array_push(&copy.mappings) = *mapping;
	space_finish(&copy);

	/*
	 * Time decides between mappings that overlap, so each gets a nanosecond of its own,
	 * just before the fork.  If the pid was reused, the old process must end before them.
	 */
	start = time - min_u64(time, copy.mappings.count);
	if (child_program && child->execs.items[child_program - 1] == time)
		child->execs.items[child_program - 1] = start;
	array_for_each(mapping, &copy.mappings) {
		mapping->time = start++;
		*array_push(&child->mappings) = *mapping;
	}
	free(copy.mappings.items);
}

/* Anonymous memory that is made executable again has most likely been written to. */
static bool same_code(const struct mapping *a, const struct mapping *b)
{
	return a->binary && binary_may_equal(a->binary, b->binary) &&
	       a->start - a->offset == b->start - b->offset;
}

struct placement space_find(const struct space *space, u64 address, u64 time)
{
	size_t program = space_program(space, time);
	bool last_program = program == space->execs.count;
	u64 from = max_u64(program ? space->execs.items[program - 1] : 0, space->complete_from);
	u64 end = last_program ? TIME_FINAL : space->execs.items[program];
	const struct mapping *found = NULL, *final = NULL;
	struct placement placement = { .until = end };
	bool replaced = false;

	array_for_each(mapping, &space->mappings) {
		if (address < mapping->start || address >= mapping->end || mapping->time < from ||
		    (mapping->time >= end && !last_program))
			continue;
		if (mapping->time == TIME_FINAL) {
			final = mapping;
		} else if (mapping->time <= time || !found) {
			/* PT's clock lags a little, so with none yet the next will do. */
			found = mapping;
		} else {
			placement.until = min_u64(placement.until, mapping->time);
			replaced |= !same_code(found, mapping);
		}
	}

	/*
	 * With no record of a replacement, the final mapping wins even if it
	 * differs: a thread that has since exited took its records with it.
	 */
	placement.mapping = final && !replaced ? final : found;
	placement.lasted = last_program && placement.mapping == final;
	return placement;
}
