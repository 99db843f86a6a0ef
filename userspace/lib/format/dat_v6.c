// SPDX-License-Identifier: GPL-2.0
/*
 * The layout of trace-cmd.dat.v6(5).  Its tables come before its buffers, but are known
 * only after them, so the file is copied together from a draft in the layout of version 7.
 * It has one page size and one count of CPUs for all buffers, so smaller pages are padded.
 */
#include "format/dat_v7.h"

#define FLYRECORD "flyrecord"

struct rewrite {
	struct datfile *dat;
	FILE *file;
	u32 page_size;
	u8 *page;
	u64 next_data; /* where the next CPU's pages will go */
};

/* Copy a range of the draft in units of @piece bytes, each padded with zeros to @padded. */
static bool copy(struct rewrite *rewrite, u64 offset, u64 size, u32 piece, u32 padded)
{
	FILE *draft = rewrite->dat->file;

	if (fseeko(draft, (off_t)offset, SEEK_SET))
		return false;
	memset(rewrite->page, 0, rewrite->page_size);
	for (u64 done = 0; done < size; done += piece) {
		size_t length = min_u64(piece, size - done);

		if (fread(rewrite->page, 1, length, draft) != length)
			return false;
		fwrite(rewrite->page, 1, max_u64(length, padded), rewrite->file);
	}
	return true;
}

/* A clock is written as in tracefs's trace_clock, where brackets mark the one in use. */
static u64 clock_size(const char *clock)
{
	return strlen(clock) + strlen("[]\n");
}

static u64 index_size(const struct rewrite *rewrite, const char *clock)
{
	return sizeof(FLYRECORD) + (2 * (u64)rewrite->dat->nr_cpus + 1) * sizeof(u64) +
	       clock_size(clock);
}

/*
 * Write the offset and size of each CPU's pages.  The index goes by CPU number, while the
 * pages keep the order that they have in the draft.
 */
static void put_index(struct rewrite *rewrite, const struct dat_buffer *buffer, const char *clock)
{
	u64(*places)[2] = xzalloc(rewrite->dat->nr_cpus * sizeof(*places));

	array_for_each(cpu, &buffer->cpus) {
		places[cpu->cpu][0] = rewrite->next_data;
		places[cpu->cpu][1] = cpu->size / buffer->page_size * rewrite->page_size;
		rewrite->next_data += places[cpu->cpu][1];
	}
	dat_put_string(rewrite->file, FLYRECORD);
	for (u32 cpu = 0; cpu < rewrite->dat->nr_cpus; cpu++) {
		dat_put_number(rewrite->file, places[cpu][0] ?: rewrite->next_data, sizeof(u64));
		dat_put_number(rewrite->file, places[cpu][1], sizeof(u64));
	}
	dat_put_number(rewrite->file, clock_size(clock), sizeof(u64));
	fprintf(rewrite->file, "[%s]\n", clock);
	free(places);
}

static void put_option(FILE *file, enum dat_id id, size_t size)
{
	dat_put_number(file, id, sizeof(u16));
	dat_put_number(file, size, sizeof(u32));
}

/*
 * Write the options.  The top buffer's index follows them, and then that of each other
 * buffer, to which an option points.  Returns the offset at which the indexes will end.
 */
static u64 put_options(struct rewrite *rewrite, const char *top_clock)
{
	const size_t option_header = sizeof(u16) + sizeof(u32);
	FILE *file = rewrite->file;
	u64 index;

	dat_put_string(file, "options  ");
	put_option(file, DAT_TRACE_CLOCK, 0);
	index = ftello(file) + sizeof(u16) + index_size(rewrite, top_clock);
	array_for_each(buffer, &rewrite->dat->buffers)
		if (buffer->name[0])
			index += option_header + sizeof(u64) + strlen(buffer->name) + 1;
	array_for_each(buffer, &rewrite->dat->buffers) {
		if (!buffer->name[0])
			continue;
		put_option(file, DAT_BUFFER, sizeof(u64) + strlen(buffer->name) + 1);
		dat_put_number(file, index, sizeof(u64));
		dat_put_string(file, buffer->name);
		index += index_size(rewrite, buffer->clock);
	}
	dat_put_number(file, DAT_OPTIONS, sizeof(u16));
	return index;
}

/* The top buffer must be the first in the draft, since its index comes first. */
bool dat_rewrite_as_old(struct datfile *dat, const char *top_clock, FILE *file)
{
	struct rewrite rewrite = { dat, file, dat_file_page_size(dat) };
	bool whole = !fflush(dat->file) && !ferror(dat->file);
	u64 end, start;

	rewrite.page = xzalloc(rewrite.page_size);
	dat_put_start(file, DAT_OLD_VERSION, rewrite.page_size);
	array_for_each(table, &dat->tables)
		whole = whole && copy(&rewrite, table->offset, table->size, PAGE_BYTES, 0);
	dat_put_number(file, dat->nr_cpus, sizeof(u32));
	end = put_options(&rewrite, top_clock);
	start = align_up(end, rewrite.page_size);
	rewrite.next_data = start;
	array_for_each(buffer, &dat->buffers)
		put_index(&rewrite, buffer, buffer->name[0] ? buffer->clock : top_clock);
	dat_put_number(file, 0, start - end);

	array_for_each(buffer, &dat->buffers)
		array_for_each(cpu, &buffer->cpus)
			whole = whole && copy(&rewrite, cpu->offset, cpu->size, buffer->page_size,
					      rewrite.page_size);
	free(rewrite.page);
	return whole;
}
