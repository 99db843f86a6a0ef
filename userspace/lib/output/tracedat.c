// SPDX-License-Identifier: GPL-2.0
/* What goes into trace.dat: the buffers, and the tables that explain them. */
#include "base/message.h"
#include "base/outfile.h"
#include "clock.h"
#include "output/graph.h"
#include "output/pages.h"
#include "output/tracedat.h"

#define PT_INSTANCE "pt"

static const char page_description[] = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
				       "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
				       "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
				       "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:0;\n";

static void write_ftrace_buffer(struct datfile *dat, struct recording *recording,
				const struct ftrace_buffer *buffer)
{
	struct text name;

	dat_begin_buffer(dat, buffer->page_size);
	array_for_each(cpu, &buffer->cpus) {
		dat_begin_cpu(dat, cpu->cpu);
		array_for_each(page, &cpu->pages)
			pages_copy(recording, page, buffer->page_size, dat->file);
	}
	put_text(buffer->name, text_open(&name));
	dat_end_buffer(dat, text_close(&name), buffer->clock);
	free(name.data);
}

/* The clock of the events that PT will be read beside, if PT can be put on it. */
static const char *choose_clock(const struct recording *recording)
{
	const struct ftrace_buffer *chosen = NULL;

	array_for_each(buffer, &recording->ftrace.buffers)
		if (!chosen && buffer->cpus.count)
			chosen = buffer;
	if (!recording->clock.mult)
		return "x86-tsc";
	if (!chosen || clock_is_known(chosen->clock))
		return chosen ? chosen->clock : "local";
	complain(
		"%s: ftrace's clock is '%s', on which PT cannot be placed; its calls are on 'local'",
		recording->name, chosen->clock);
	return "local";
}

/* With no kernel to own the top buffer, the calls take it.  Returns its clock. */
static const char *write_buffers(struct datfile *dat, struct recording *recording, u64 limit,
				 struct graph_names *names)
{
	const struct ftrace *ftrace = &recording->ftrace;
	const struct ftrace_buffer *top = ftrace_find_buffer(ftrace, "");
	const char *clock = "local";
	char name[64] = "";

	array_for_each(buffer, &ftrace->buffers)
		if (buffer == top || buffer->cpus.count)
			write_ftrace_buffer(dat, recording, buffer);
	if (ftrace->buffers.count && !top) {
		dat_begin_buffer(dat, PAGE_BYTES);
		dat_end_buffer(dat, "", clock);
	}

	if (recording_has_trace(recording)) {
		if (ftrace->buffers.count)
			snprintf(name, sizeof(name), PT_INSTANCE);
		for (u32 i = 2; *name && ftrace_find_buffer(ftrace, name); i++)
			snprintf(name, sizeof(name), PT_INSTANCE "%u", i);
		clock = choose_clock(recording);
		dat_begin_buffer(dat, PAGE_BYTES);
		graph_write(dat, recording, clock, limit, names);
		dat_end_buffer(dat, name, clock);
	}
	return top ? top->clock : clock;
}

static void write_headers(struct datfile *dat)
{
	dat_begin_section(dat, DAT_HEADER_INFO);
	dat_put_string(dat->file, "header_page");
	dat_put_text(dat->file, page_description, sizeof(u64));
	/* No reader parses this one. */
	dat_put_string(dat->file, "header_event");
	dat_put_text(dat->file, "type_len: 5 bits\ntime_delta: 27 bits\n", sizeof(u64));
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

/* Is this the first, in sorted order, of a system that is not ftrace's own? */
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

/* Closes @text. */
static void write_text_section(struct datfile *dat, enum dat_id id, struct text *text,
			       size_t length_size)
{
	dat_begin_section(dat, id);
	dat_put_text(dat->file, text_close(text), length_size);
	dat_end_section(dat);
	free(text->data);
}

static void list_symbols(FILE *file, const struct symbols *symbols)
{
	array_for_each(symbol, &symbols->table) {
		/* One line that cannot be parsed would cost all that follow it. */
		if (!symbol->name[0])
			continue;
		fprintf(file, "%016" PRIx64 " %c ", symbol->start,
			symbol->type > ' ' && symbol->type <= '~' ? symbol->type : '?');
		put_word(symbol->name, file);
		if (symbol->module && symbol->module[0]) {
			fputs("\t[", file);
			put_word(symbol->module, file);
			putc(']', file);
		}
		putc('\n', file);
	}
}

static void write_symbols(struct datfile *dat, const struct recording *recording,
			  const struct graph_names *names)
{
	struct text text;

	list_symbols(text_open(&text), &recording->kernel_symbols);
	list_symbols(text.file, &names->functions);
	write_text_section(dat, DAT_KALLSYMS, &text, sizeof(u32));
}

static void write_strings(struct datfile *dat, const struct ftrace *ftrace)
{
	struct text text;
	FILE *file = text_open(&text);

	array_for_each(string, &ftrace->strings) {
		fprintf(file, "0x%" PRIx64 " : \"", string->address);
		for (const char *letter = string->text; *letter; letter++) {
			if (*letter == '\n')
				fputs("\\n", file);
			else if (*letter == '\t')
				fputs("\\t", file);
			else if (*letter == '"')
				fputs("\\\"", file);
			else
				putc(*letter, file);
		}
		fputs("\"\n", file);
	}
	write_text_section(dat, DAT_PRINTK, &text, sizeof(u32));
}

/* Each tid is listed once, under the first name that is offered for it. */
static void list_task(FILE *file, struct set *listed, int tid, const char *name)
{
	if (tid <= 0 || !name[strspn(name, " ")] || !set_add(listed, tid))
		return;
	fprintf(file, "%d ", tid);
	put_text(name, file);
	putc('\n', file);
}

static void write_task_names(struct datfile *dat, const struct recording *recording,
			     const struct graph_names *names)
{
	struct set listed = {};
	struct text text;
	FILE *file = text_open(&text);

	array_for_each(task, &recording->ftrace.names)
		list_task(file, &listed, task->tid, task->name);
	array_for_each(stream, &recording->streams)
		list_task(file, &listed, (*stream)->info.tid, (*stream)->comm);

	/* Naming other tasks would change how the kernel's own events print. */
	for (size_t i = recording->tasks.count; i--;) {
		const struct task_name *task = &recording->tasks.items[i];

		if (set_has(&names->tids, task->tid))
			list_task(file, &listed, task->tid, task->name);
	}
	set_release(&listed);
	write_text_section(dat, DAT_CMDLINES, &text, sizeof(u64));
}

bool tracedat_write(struct recording *recording, const char *path, mode_t mode, u64 limit)
{
	struct graph_names names = {};
	struct datfile dat;
	struct outfile out;
	const char *clock;

	if (!outfile_open(&out, path, mode))
		return false;
	dat_begin(&dat, out.file);
	/* First, since decoding finds what the tables must name. */
	clock = write_buffers(&dat, recording, limit, &names);
	write_headers(&dat);
	write_formats(&dat, &recording->ftrace);
	write_symbols(&dat, recording, &names);
	write_strings(&dat, &recording->ftrace);
	write_task_names(&dat, recording, &names);
	dat_end(&dat, clock);

	symbols_release(&names.functions);
	set_release(&names.tids);
	return outfile_commit(&out);
}
