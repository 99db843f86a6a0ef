// SPDX-License-Identifier: GPL-2.0
/*
 * Which mapping an address belonged to at a given time.  We know the mappings
 * at the start and at the end, and each new one between; never an unmapping,
 * but a process does not run code that it has unmapped.
 */
#include "recording/address_space.h"

struct space *space_create(int pid)
{
	struct space *space = xzalloc(sizeof(*space));

	space->pid = pid;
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
	size_t program = 0;

	while (program < space->execs.count && space->execs.items[program] <= time)
		program++;
	return program;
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
			/* PT's clock lags a little, so the next one will do. */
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
