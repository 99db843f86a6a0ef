// SPDX-License-Identifier: GPL-2.0
/* The layout of trace-cmd.dat.v7(5).  libtracecmd has no public writer. */
#include "format/dat_v7.h"

void dat_put_number(FILE *file, u64 value, size_t size)
{
	for (; size--; value >>= 8)
		putc((u8)value, file);
}

void dat_put_string(FILE *file, const char *string)
{
	fwrite(string, 1, strlen(string) + 1, file);
}

void dat_put_text(FILE *file, const char *text, size_t size)
{
	dat_put_number(file, strlen(text), size);
	fputs(text, file);
}

static void overwrite_u64(struct datfile *dat, off_t offset, u64 value)
{
	if (fseeko(dat->file, offset, SEEK_SET))
		return;
	dat_put_number(dat->file, value, sizeof(u64));
	fseeko(dat->file, 0, SEEK_END);
}

static FILE *begin_option(struct datfile *dat, enum dat_id id, size_t size)
{
	dat_put_number(dat->options.file, id, sizeof(u16));
	dat_put_number(dat->options.file, size, sizeof(u32));
	return dat->options.file;
}

void dat_put_start(FILE *file, u32 version, u32 page_size)
{
	fprintf(file, DAT_MAGIC "%u%c", version, '\0');
	putc(0, file); /* little-endian */
	putc(sizeof(u64), file); /* the size of a long */
	dat_put_number(file, page_size, sizeof(u32));
}

/* In version 7, trace-cmd reads the top buffer by this size, and not by the buffer's own. */
u32 dat_file_page_size(const struct datfile *dat)
{
	u32 size = PAGE_BYTES;

	array_for_each(buffer, &dat->buffers)
		if (dat->version == DAT_OLD_VERSION || !buffer->name[0])
			size = max_u64(size, buffer->page_size);
	return size;
}

void dat_begin(struct datfile *dat, FILE *file, u32 version)
{
	*dat = (struct datfile){ .file = file, .version = version, .nr_cpus = 1 };
	text_open(&dat->options);
	dat_put_start(file, version, PAGE_BYTES);
	dat_put_string(file, "none"); /* the compressor, and its version */
	dat_put_string(file, "");
	dat->options_pointer = ftello(file);
	dat_put_number(file, 0, sizeof(u64));
}

static void put_section_header(struct datfile *dat, enum dat_id id)
{
	dat->section = ftello(dat->file);
	dat_put_number(dat->file, id, sizeof(u16));
	dat_put_number(dat->file, 0, sizeof(u16)); /* flags */
	dat_put_number(dat->file, 0, sizeof(u32)); /* description: the first of the strings */
	dat_put_number(dat->file, 0, sizeof(u64));
}

void dat_begin_section(struct datfile *dat, enum dat_id id)
{
	put_section_header(dat, id);
	dat_put_number(begin_option(dat, id, sizeof(u64)), dat->section, sizeof(u64));
}

static struct dat_section close_section(struct datfile *dat)
{
	off_t contents = dat->section + DAT_SECTION_HEADER_SIZE;
	struct dat_section section = { contents, ftello(dat->file) - contents };

	overwrite_u64(dat, contents - (off_t)sizeof(u64), section.size);
	return section;
}

void dat_end_section(struct datfile *dat)
{
	*array_push(&dat->tables) = close_section(dat);
}

static struct dat_buffer *open_buffer(struct datfile *dat)
{
	return &dat->buffers.items[dat->buffers.count - 1];
}

/* Readers map the pages, so they must be aligned in the file. */
void dat_begin_buffer(struct datfile *dat, u32 page_size)
{
	off_t offset;

	put_section_header(dat, DAT_BUFFER);
	offset = ftello(dat->file);
	dat_put_number(dat->file, 0, align_up(offset, page_size) - offset);
	array_push(&dat->buffers)->page_size = page_size;
}

void dat_begin_cpu(struct datfile *dat, u32 cpu)
{
	*array_push(&open_buffer(dat)->cpus) = (struct dat_cpu){ cpu, ftello(dat->file) };
	dat->nr_cpus = max_u64(dat->nr_cpus, cpu + 1);
}

void dat_end_buffer(struct datfile *dat, const char *name, const char *clock)
{
	struct dat_buffer *buffer = open_buffer(dat);
	u64 end = ftello(dat->file);
	struct text option;
	FILE *file = text_open(&option);

	buffer->name = xstrdup(name);
	buffer->clock = xstrdup(clock);
	/* trace-cmd and KernelShark expect a buffer to have at least one CPU. */
	if (!buffer->cpus.count)
		dat_begin_cpu(dat, 0);
	for (size_t i = buffer->cpus.count; i--; end = buffer->cpus.items[i].offset)
		buffer->cpus.items[i].size = end - buffer->cpus.items[i].offset;
	close_section(dat);

	dat_put_number(file, dat->section, sizeof(u64));
	dat_put_string(file, name);
	dat_put_string(file, clock);
	dat_put_number(file, buffer->page_size, sizeof(u32));
	dat_put_number(file, buffer->cpus.count, sizeof(u32));
	array_for_each(cpu, &buffer->cpus) {
		dat_put_number(file, cpu->cpu, sizeof(u32));
		dat_put_number(file, cpu->offset, sizeof(u64));
		dat_put_number(file, cpu->size, sizeof(u64));
	}
	text_close(&option);
	fwrite(option.data, 1, option.size, begin_option(dat, DAT_BUFFER, option.size));
	free(option.data);
}

void dat_end(struct datfile *dat, const char *top_clock)
{
	/* A clock is written as in tracefs's trace_clock, where brackets mark the one in use. */
	char *clock = xasprintf("[%s]\n", top_clock);

	dat_put_string(begin_option(dat, DAT_TRACE_CLOCK, strlen(clock) + 1), clock);
	dat_put_number(begin_option(dat, DAT_CPU_COUNT, sizeof(u32)), dat->nr_cpus, sizeof(u32));
	/* The last option has the offset of the next section of options, and there is none. */
	dat_put_number(begin_option(dat, DAT_OPTIONS, sizeof(u64)), 0, sizeof(u64));
	fflush(dat->options.file);

	put_section_header(dat, DAT_OPTIONS);
	fwrite(dat->options.data, 1, dat->options.size, dat->file);
	close_section(dat);
	overwrite_u64(dat, dat->options_pointer, dat->section);

	put_section_header(dat, DAT_STRINGS);
	dat_put_string(dat->file, "ptconvert");
	close_section(dat);
	if (!fseeko(dat->file, 0, SEEK_SET)) {
		dat_put_start(dat->file, dat->version, dat_file_page_size(dat));
		fseeko(dat->file, 0, SEEK_END);
	}
	free(clock);
}

void dat_release(struct datfile *dat)
{
	array_for_each(buffer, &dat->buffers) {
		free(buffer->name);
		free(buffer->clock);
		free(buffer->cpus.items);
	}
	free(dat->buffers.items);
	free(dat->tables.items);
	free(text_close(&dat->options));
}
