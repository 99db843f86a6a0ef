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
	free(space->forgotten.items);
	symbols_release(&space->jit_symbols);
	free(space);
}

static int compare_mappings(const void *a, const void *b)
{
	const struct mapping *first = a, *second = b;

	return compare_u64(first->time, second->time) ?: compare_u64(first->start, second->start);
}

/* A record may be both in a thread's sideband and in its process's history. */
void space_finish(struct space *space)
{
	symbols_finish(&space->jit_symbols);
	struct mapping *mappings = space->mappings.items;
	size_t count = 0;

	array_sort(&space->execs, compare_u64_at);
	array_for_each(time, &space->execs)
		if (!count || *time != space->execs.items[count - 1])
			space->execs.items[count++] = *time;
	space->execs.count = count;

	count = 0;
	array_sort(&space->mappings, compare_mappings);
	array_for_each(mapping, &space->mappings)
		if (!count || memcmp(mapping, &mappings[count - 1], sizeof(*mapping)) != 0)
			mappings[count++] = *mapping;
	space->mappings.count = count;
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

/* Are both files, and surely not the same one at the same place?  Paths alone do not tell. */
static bool other_file(const struct mapping *a, const struct mapping *b)
{
	return a->binary && b->binary &&
	       (a->start - a->offset != b->start - b->offset ||
		(a->binary->id.size && b->binary->id.size &&
		 !binary_may_equal(a->binary, b->binary)));
}

/* What is recorded of one address, around one time in one program's run. */
struct neighbours {
	const struct mapping *before, *next, *final;
	const struct mapping *change; /* the first later one that differs from these */
};

static struct neighbours find_neighbours(const struct space *space, u64 address, u64 time, u64 from,
					 u64 end)
{
	struct neighbours found = {};

	array_for_each(mapping, &space->mappings) {
		if (address < mapping->start || address >= mapping->end || mapping->time < from ||
		    (mapping->time >= end && end != TIME_FINAL))
			continue;
		if (mapping->time == TIME_FINAL) {
			found.final = mapping;
		} else if (mapping->time <= time) {
			found.before = mapping;
		} else {
			found.next = found.next ?: mapping;
			if (!found.change && !same_code(found.before ?: found.next, mapping) &&
			    (found.before || mapping != found.next))
				found.change = mapping;
		}
	}
	return found;
}

/*
 * Take account of the records of @address that are lost.  Those before @time void what came
 * before them, which moves @from.  Returns the time from which those after @time begin, or
 * TIME_FINAL.  If some may be on either side, it sets @placement->is_in_doubt.
 */
static u64 mind_forgotten(const struct space *space, u64 address, u64 time, u64 *from,
			  struct placement *placement)
{
	u64 next = TIME_FINAL;

	array_for_each(range, &space->forgotten) {
		if (address < range->start || address >= range->end)
			continue;
		if (range->last <= time) {
			*from = max_u64(*from, range->last);
		} else if (range->first <= time) {
			placement->is_in_doubt = true;
			placement->until = min_u64(placement->until, range->last);
		} else {
			next = min_u64(next, range->first);
		}
	}
	return next;
}

/*
 * The code at @time is that of @near->before, unless the trace's lag may hide the next mapping.
 * A compiler runs its code as soon as that is executable, but for a file there is no telling.
 */
static const struct mapping *choose(const struct space *space, const struct neighbours *near,
				    u64 time, struct placement *placement)
{
	const struct mapping *next = near->next;

	if (!next || !space->is_well_timed) {
		if (next && near->before)
			placement->until = min_u64(placement->until, next->time);
		return near->before ?: next;
	}
	if (next->time - time > MAX_LAG_NS) {
		placement->until = min_u64(placement->until, next->time - MAX_LAG_NS);
		placement->is_in_doubt = !near->before;
		return near->before;
	}
	placement->until = min_u64(placement->until, next->time);
	placement->is_in_doubt = near->before && near->before->binary &&
				 !same_code(near->before, next);
	return next;
}

/* Is all that was mapped at time @from known?  That is so at an exec, and as recording begins. */
static bool is_known_in_full(const struct space *space, size_t program, u64 from)
{
	if (program)
		return from == space->execs.items[program - 1];
	return space->has_first_mappings && !from;
}

struct placement space_find(const struct space *space, u64 address, u64 time)
{
	size_t program = space_program(space, time);
	u64 end = program == space->execs.count ? TIME_FINAL : space->execs.items[program];
	u64 from = max_u64(program ? space->execs.items[program - 1] : 0, space->complete_from);
	struct placement placement = { .until = end };
	u64 next_lost = mind_forgotten(space, address, time, &from, &placement);
	struct neighbours near = find_neighbours(space, address, time, from, end);
	const struct mapping *found;

	if (placement.is_in_doubt)
		return placement;
	found = choose(space, &near, time, &placement);
	if (found != near.before && near.before && !placement.is_in_doubt)
		near = find_neighbours(space, address, found->time, from, end);
	placement.until = min_u64(placement.until, next_lost);
	if (near.change && near.change->time > time)
		placement.until = min_u64(placement.until, near.change->time);

	/* If the final mapping is another file, a record is missing, and its time with it. */
	if (!near.change && next_lost == TIME_FINAL && near.final) {
		placement.is_in_doubt |= found && other_file(found, near.final);
		/* All since then has a record, unless a thread with no buffer mapped it. */
		placement.is_undated = !found && is_known_in_full(space, program, from);
		found = near.final;
	}
	placement.is_in_doubt |= !found && next_lost != TIME_FINAL;
	placement.mapping = placement.is_in_doubt ? NULL : found;
	placement.lasted = end == TIME_FINAL && !placement.is_in_doubt &&
			   placement.mapping == near.final;
	return placement;
}
