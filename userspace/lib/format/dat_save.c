// SPDX-License-Identifier: GPL-2.0
/* The ftrace half of trace.dat.  It needs no decoder, so that ptsnap can write one. */
#include "base/message.h"
#include "format/dat_save.h"
#include "format/ftrace_pages.h"
#include "format/ftrace_tables.h"

static void write_buffer(struct datfile *dat, const struct ftrace_buffer *buffer,
			 struct memory *memory)
{
	struct text name;

	dat_begin_buffer(dat, buffer->page_size);
	array_for_each(cpu, &buffer->cpus) {
		dat_begin_cpu(dat, cpu->cpu);
		ftrace_pages_write_cpu(buffer, cpu, memory, dat->file);
	}
	put_text(buffer->name, text_open(&name));
	dat_end_buffer(dat, text_close(&name), buffer->clock);
	free(name.data);
}

const char *dat_save_buffers(struct datfile *dat, const struct ftrace *ftrace,
			     struct memory *memory)
{
	const struct ftrace_buffer *top = ftrace_find_buffer(ftrace, "");
	const char *clock = top ? top->clock : ftrace_main_clock(ftrace);

	if (!top) {
		dat_begin_buffer(dat, PAGE_BYTES);
		dat_end_buffer(dat, "", clock);
	}
	array_for_each(buffer, &ftrace->buffers)
		if (buffer == top || buffer->cpus.count)
			write_buffer(dat, buffer, memory);
	return clock;
}

/* Write @text after its length, and close and free it. */
static void put_and_free(struct datfile *dat, struct text *text, size_t length_size)
{
	dat_put_text(dat->file, text_close(text), length_size);
	free(text->data);
}

static void write_headers(struct datfile *dat)
{
	struct text text;

	dat_begin_section(dat, DAT_HEADER_INFO);
	dat_put_string(dat->file, "header_page");
	ftrace_tables_header_page(text_open(&text), dat_file_page_size(dat));
	put_and_free(dat, &text, sizeof(u64));
	dat_put_string(dat->file, "header_event");
	ftrace_tables_header_event(text_open(&text));
	put_and_free(dat, &text, sizeof(u64));
	dat_end_section(dat);
}

static int compare_formats(const void *a, const void *b)
{
	const struct ftrace_format *first = a, *second = b;

	return strcmp(first->system, second->system) ?: compare_u64(first->id, second->id);
}

static void put_system(FILE *file, const struct ftrace *ftrace, const char *system)
{
	u32 count = 0;

	array_for_each(format, &ftrace->formats)
		count += !strcmp(format->system, system);
	dat_put_number(file, count, sizeof(u32));
	array_for_each(format, &ftrace->formats)
		if (!strcmp(format->system, system))
			dat_put_text(file, format->text, sizeof(u64));
}

/* Returns whether @format is the first, once sorted, of a system other than "ftrace". */
static bool starts_system(const struct ftrace *ftrace, const struct ftrace_format *format)
{
	return strcmp(format->system, "ftrace") != 0 &&
	       (format == ftrace->formats.items || strcmp(format->system, format[-1].system) != 0);
}

static void write_formats(struct datfile *dat, struct ftrace *ftrace)
{
	u32 systems = 0;

	array_sort(&ftrace->formats, compare_formats);
	dat_begin_section(dat, DAT_FTRACE_EVENTS);
	put_system(dat->file, ftrace, "ftrace");
	dat_end_section(dat);

	dat_begin_section(dat, DAT_EVENT_FORMATS);
	array_for_each(format, &ftrace->formats)
		systems += starts_system(ftrace, format);
	dat_put_number(dat->file, systems, sizeof(u32));
	array_for_each(format, &ftrace->formats) {
		if (starts_system(ftrace, format)) {
			dat_put_string(dat->file, format->system);
			put_system(dat->file, ftrace, format->system);
		}
	}
	dat_end_section(dat);
}

static void write_text_section(struct datfile *dat, enum dat_id id, struct text *text,
			       size_t length_size)
{
	dat_begin_section(dat, id);
	put_and_free(dat, text, length_size);
	dat_end_section(dat);
}

void dat_save_tables(struct datfile *dat, struct ftrace *ftrace, struct text *symbols,
		     struct text *tasks)
{
	struct text strings;

	write_headers(dat);
	write_formats(dat, ftrace);
	write_text_section(dat, DAT_KALLSYMS, symbols, sizeof(u32));
	ftrace_tables_printk_formats(text_open(&strings), ftrace);
	write_text_section(dat, DAT_PRINTK, &strings, sizeof(u32));
	write_text_section(dat, DAT_CMDLINES, tasks, sizeof(u64));
}

void dat_save(FILE *file, struct ftrace *ftrace, struct memory *memory,
	      const struct symbols *symbols)
{
	struct text symbol_list, tasks;
	struct set listed = {};
	struct datfile dat;
	const char *clock;

	dat_begin(&dat, file, DAT_VERSION);
	clock = dat_save_buffers(&dat, ftrace, memory);
	ftrace_tables_kallsyms(text_open(&symbol_list), symbols);
	ftrace_tables_saved_cmdlines(text_open(&tasks), ftrace, &listed);
	dat_save_tables(&dat, ftrace, &symbol_list, &tasks);
	dat_end(&dat, clock);
	dat_release(&dat);
	set_release(&listed);
}
