// SPDX-License-Identifier: GPL-2.0
/*
 * perf applies each MMAP2 record at its time, over the mappings before it, and forgets none of
 * them at an exec.
 */
#include <sys/mman.h>

#include "write/perf/perf_maps.h"

/* In place of a mapping's time: it gets no record. */
#define LEFT_OUT UINT64_MAX

/* To bound the time, a mapping is compared with only this many before it. */
#define MAX_COMPARED 10000

static bool overlap(const struct mapping *a, const struct mapping *b)
{
	return a->start < b->end && b->start < a->end;
}

static bool has_source(const struct mapping *mapping, const struct binary *binary, u64 bias)
{
	return binary_may_equal(mapping->binary, binary) &&
	       (!binary || mapping->start - mapping->offset == bias);
}

static u64 last_exec(const struct space *space)
{
	return space->execs.count ? space->execs.items[space->execs.count - 1] : 0;
}

/*
 * Whether @mapping only repeats @older, as happens because a process's mappings are listed again
 * at each thread's start and at the end.  Anonymous memory that is mapped again is no repeat,
 * since it has most likely been written to.
 */
static bool repeats(const struct space *space, const struct mapping *mapping,
		    const struct mapping *older)
{
	return (mapping->binary || mapping->time == TIME_FINAL) && older->start <= mapping->start &&
	       older->end >= mapping->end &&
	       has_source(older, mapping->binary, mapping->start - mapping->offset) &&
	       space_program(space, older->time) == space_program(space, mapping->time);
}

/*
 * The time for the record of mapping @index, given the @times of those before it.  PT's clock
 * lags, so with its true time a mapping would often come too late for its first instructions.
 * It gets time 0 instead, unless it replaces other code.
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

static void put_mapping(struct perf_writer *writer, int pid, const struct mapping *mapping,
			const char *path)
{
	struct sample_id sample_id = { { pid, pid }, mapping->time };
	struct mmap2_body body = {
		.mmap = { sample_id.task, mapping->start, mapping->end - mapping->start,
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
	perf_writer_record(writer, PERF_RECORD_MMAP2, misc, BYTES_OF(body), path, &sample_id);
}

/*
 * Whether @page can have come from @mapping.  Generated code is known only as it was at the end,
 * so an anonymous mapping must have lasted until then.
 */
static bool may_hold(const struct space *space, const struct mapping *mapping,
		     const struct code_page *page)
{
	return page->address >= mapping->start && page->address < mapping->end &&
	       has_source(mapping, page->source.binary, page->source.bias) &&
	       (mapping->binary ||
		space_find(space, page->address, min_u64(mapping->time, TIME_FINAL - 1)).lasted);
}

/* Map @overlay over each mapping that @page can have come from, or else from the last exec on. */
static void put_page(struct perf_writer *writer, const struct space *space, const u64 *times,
		     const struct code_page *page, struct mapping overlay, const char *path)
{
	bool is_mapped = false;

	for (size_t i = 0; i < space->mappings.count; i++) {
		if (times[i] != LEFT_OUT && may_hold(space, &space->mappings.items[i], page)) {
			overlay.time = times[i];
			put_mapping(writer, space->pid, &overlay, path);
			is_mapped = true;
		}
	}
	overlay.time = last_exec(space);
	if (!is_mapped)
		put_mapping(writer, space->pid, &overlay, path);
}

void perf_maps_write(struct perf_writer *writer, const struct space *space,
		     const struct code_elf *fileless, const char *path)
{
	u64 *times = xzalloc(space->mappings.count * sizeof(u64));

	for (size_t i = 0; i < space->mappings.count; i++) {
		struct mapping mapping = space->mappings.items[i];

		times[i] = choose_time(space, times, i);
		mapping.time = times[i];
		if (times[i] != LEFT_OUT)
			put_mapping(writer, space->pid, &mapping,
				    mapping.binary ? mapping.binary->path : "//anon");
	}
	for (size_t i = 0; i < fileless->pages.count; i++) {
		const struct code_page *page = fileless->pages.items[i];

		put_page(writer, space, times, page,
			 (struct mapping){ .start = page->address,
					   .end = page->address + PAGE_BYTES,
					   .offset = code_elf_offset(fileless, i) },
			 path);
	}
	free(times);
}
