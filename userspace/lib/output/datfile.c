// SPDX-License-Identifier: GPL-2.0
/* The layout of trace-cmd.dat.v7(5).  libtracecmd has no public writer. */
#include "output/datfile.h"

/* A section's header ends with the size of what follows it. */
#define SECTION_HEADER_SIZE 16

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

static void patch(struct datfile *dat, off_t offset, u64 value)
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

void dat_begin(struct datfile *dat, FILE *file)
{
	*dat = (struct datfile){ .file = file, .nr_cpus = 1 };
	text_open(&dat->options);
	fputs("\x17\x08\x44tracing", file);
	dat_put_string(file, "7");
	putc(0, file); /* little-endian */
	putc(sizeof(u64), file); /* the size of a long */
	dat_put_number(file, PAGE_BYTES, sizeof(u32));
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
	dat_put_number(dat->file, 0, sizeof(u32)); /* its description: the first string */
	dat_put_number(dat->file, 0, sizeof(u64));
}

void dat_begin_section(struct datfile *dat, enum dat_id id)
{
	put_section_header(dat, id);
	dat_put_number(begin_option(dat, id, sizeof(u64)), dat->section, sizeof(u64));
}

void dat_end_section(struct datfile *dat)
{
	off_t contents = dat->section + SECTION_HEADER_SIZE;

	patch(dat, contents - (off_t)sizeof(u64), ftello(dat->file) - contents);
}

/* Readers map the pages, so they must be aligned in the file. */
void dat_begin_buffer(struct datfile *dat, u32 page_size)
{
	off_t offset;

	put_section_header(dat, DAT_BUFFER);
	offset = ftello(dat->file);
	dat_put_number(dat->file, 0, align_up(offset, page_size) - offset);
	dat->page_size = page_size;
	dat->cpus.count = 0;
}

void dat_begin_cpu(struct datfile *dat, u32 cpu)
{
	*array_push(&dat->cpus) = (struct dat_cpu){ cpu, ftello(dat->file) };
	dat->nr_cpus = max_u64(dat->nr_cpus, cpu + 1);
}

void dat_end_buffer(struct datfile *dat, const char *name, const char *clock)
{
	u64 end = ftello(dat->file);
	struct text option;
	FILE *file = text_open(&option);

	/* trace-cmd and KernelShark expect a buffer to have at least one CPU. */
	if (!dat->cpus.count)
		dat_begin_cpu(dat, 0);
	for (size_t i = dat->cpus.count; i--; end = dat->cpus.items[i].offset)
		dat->cpus.items[i].size = end - dat->cpus.items[i].offset;
	dat_end_section(dat);

	dat_put_number(file, dat->section, sizeof(u64));
	dat_put_string(file, name);
	dat_put_string(file, clock);
	dat_put_number(file, dat->page_size, sizeof(u32));
	dat_put_number(file, dat->cpus.count, sizeof(u32));
	array_for_each(cpu, &dat->cpus) {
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
	/* As in tracefs's trace_clock, where brackets mark the one in use. */
	char *clock = xasprintf("[%s]\n", top_clock);

	dat_put_string(begin_option(dat, DAT_TRACE_CLOCK, strlen(clock) + 1), clock);
	dat_put_number(begin_option(dat, DAT_CPU_COUNT, sizeof(u32)), dat->nr_cpus, sizeof(u32));
	/* The last option leads to the next section of them: none. */
	dat_put_number(begin_option(dat, DAT_OPTIONS, sizeof(u64)), 0, sizeof(u64));
	text_close(&dat->options);

	put_section_header(dat, DAT_OPTIONS);
	fwrite(dat->options.data, 1, dat->options.size, dat->file);
	dat_end_section(dat);
	patch(dat, dat->options_pointer, dat->section);

	put_section_header(dat, DAT_STRINGS);
	dat_put_string(dat->file, "ptconvert");
	dat_end_section(dat);

	free(clock);
	free(dat->options.data);
	free(dat->cpus.items);
}
