// SPDX-License-Identifier: GPL-2.0
/*
 * An address space as MMAP2 records.  perf lays each over those before it, at
 * its time, and forgets nothing at an exec.
 */
#include <sys/mman.h>

#include "write/perf/perf_maps.h"

#define LEFT_OUT UINT64_MAX

/* Each mapping is compared with this many before it. */
#define MAX_COMPARED 10000

static bool overlap(const struct mapping *a, const struct mapping *b)
{
	return a->start < b->end && b->start < a->end;
}

static bool has_origin(const struct mapping *mapping, const struct binary *binary, u64 bias)
{
	return binary_may_equal(mapping->binary, binary) &&
	       (!binary || mapping->start - mapping->offset == bias);
}

static u64 last_exec(const struct space *space)
{
	return space->execs.count ? space->execs.items[space->execs.count - 1] : 0;
}

/*
 * Each thread's start lists its process's mappings again, and so does its end.  But
 * anonymous memory that is mapped again has most likely been written to.
 */
static bool repeats(const struct space *space, const struct mapping *mapping,
		    const struct mapping *older)
{
	return (mapping->binary || mapping->time == TIME_FINAL) && older->start <= mapping->start &&
	       older->end >= mapping->end &&
	       has_origin(older, mapping->binary, mapping->start - mapping->offset) &&
	       space_program(space, older->time) == space_program(space, mapping->time);
}

/*
 * PT's clock lags, and so a mapping would often come too late for its first
 * instructions.  It gets its own time only where it replaces other code.
 */
static u64 choose_time(const struct space *space, const u64 *times, size_t index)
{
	const struct mapping *mapping = &space->mappings.items[index];
	bool is_final = mapping->time == TIME_FINAL;

	if (mapping->time < space->complete_from)
		return LEFT_OUT;
	for (size_t i = index; i--;) {
		const struct mapping *older = &space->mappings.items[i];

		if (index - i < MAX_COMPARED && (times[i] == LEFT_OUT || !overlap(mapping, older)))
			continue;
		if (repeats(space, mapping, older))
			return LEFT_OUT;
		return is_final ? max_u64(last_exec(space), times[i]) : mapping->time;
	}
	return 0;
}

static void put_mapping(struct perfdata *data, int pid, const struct mapping *mapping,
			const char *path)
{
	struct stamp stamp = { { pid, pid }, mapping->time };
	struct mmap2_body body = {
		.mmap = { stamp.task, mapping->start, mapping->end - mapping->start,
			  mapping->offset },
		.protection = PROT_READ | PROT_EXEC,
		.flags = MAP_PRIVATE,
	};
	u16 misc = PERF_RECORD_MISC_USER;

	if (mapping->binary && mapping->binary->id.size) {
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		body.id_size = mapping->binary->id.size;
		memcpy(body.id, mapping->binary->id.bytes, sizeof(body.id));
	}
	perfdata_record(data, PERF_RECORD_MMAP2, misc, BYTES_OF(body), path, &stamp);
}

/* Generated code is known only as it was at the end. */
static bool may_hold(const struct space *space, const struct mapping *mapping,
		     const struct code_page *page)
{
	return page->address >= mapping->start && page->address < mapping->end &&
	       has_origin(mapping, page->origin.binary, page->origin.bias) &&
	       (mapping->binary ||
		space_find(space, page->address, min_u64(mapping->time, TIME_FINAL - 1)).lasted);
}

/* Lay @overlay over each mapping that @page can have come from. */
static void put_page(struct perfdata *data, const struct space *space, const u64 *times,
		     const struct code_page *page, struct mapping overlay, const char *path)
{
	bool is_mapped = false;

	for (size_t i = 0; i < space->mappings.count; i++) {
		if (times[i] != LEFT_OUT && may_hold(space, &space->mappings.items[i], page)) {
			overlay.time = times[i];
			put_mapping(data, space->pid, &overlay, path);
			is_mapped = true;
		}
	}
	overlay.time = last_exec(space);
	if (!is_mapped)
		put_mapping(data, space->pid, &overlay, path);
}

void perfmaps_write(struct perfdata *data, const struct space *space, const struct codefile *loose,
		    const char *path)
{
	u64 *times = xzalloc(space->mappings.count * sizeof(u64));

	for (size_t i = 0; i < space->mappings.count; i++) {
		struct mapping mapping = space->mappings.items[i];

		times[i] = choose_time(space, times, i);
		mapping.time = times[i];
		if (times[i] != LEFT_OUT)
			put_mapping(data, space->pid, &mapping,
				    mapping.binary ? mapping.binary->path : "//anon");
	}
	for (size_t i = 0; i < loose->pages.count; i++) {
		const struct code_page *page = loose->pages.items[i];

		put_page(data, space, times, page,
			 (struct mapping){ .start = page->address,
					   .end = page->address + PAGE_BYTES,
					   .offset = codefile_offset(loose, i) },
			 path);
	}
	free(times);
}
