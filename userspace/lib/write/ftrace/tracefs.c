// SPDX-License-Identifier: GPL-2.0
/* A copy of tracefs, as crash's "trace dump -m -s" writes one and "trace-cmd restore" reads it. */
#include "base/message.h"
#include "base/outfile.h"
#include "format/ftrace_pages.h"
#include "format/ftrace_tables.h"
#include "write/common/export.h"
#include "write/ftrace/small_pages.h"

struct folder {
	const struct export *export;
	const struct recording *recording;
	const char *root; /* the directory that it goes in, with a final slash; or "" */
	struct outfile out;
	bool failed; /* once it is set, no more files are written */
};

/*
 * Returns the directory @name in @parent, which the caller frees.  Each directory here ends in a
 * slash.  @name comes from the dump, so it is changed as needed to be one harmless component.
 */
static char *join_path(const char *parent, const char *name)
{
	char *safe = outfile_safe_name(name), *path = xasprintf("%s%s/", parent, safe);

	free(safe);
	return path;
}

/* Returns NULL after any failure, even an earlier one. */
static FILE *begin_file(struct folder *folder, const char *directory, const char *name)
{
	char *path = xasprintf("%s%s%s", folder->root, directory, name);

	folder->failed = folder->failed ||
			 !outfile_open(&folder->out, folder->export->output, path);
	free(path);
	return folder->failed ? NULL : folder->out.file;
}

static void end_file(struct folder *folder)
{
	folder->failed = !outfile_commit(&folder->out);
}

static void write_text(struct folder *folder, const char *directory, const char *name,
		       const char *text)
{
	if (!begin_file(folder, directory, name))
		return;
	fputs(text, folder->out.file);
	end_file(folder);
}

/* Write @text as a file, and close and free it. */
static void write_built(struct folder *folder, const char *directory, const char *name,
			struct text *text)
{
	write_text(folder, directory, name, text_close(text));
	free(text->data);
}

static void write_events(struct folder *folder)
{
	array_for_each(format, &folder->recording->ftrace.formats) {
		char *system = join_path("events/", format->system);
		char *event = join_path(system, format->name);

		write_text(folder, event, "format", format->text);
		free(event);
		free(system);
	}
}

static void write_tables(struct folder *folder)
{
	const struct recording *recording = folder->recording;
	struct set listed = {};
	struct text text;

	ftrace_tables_kallsyms(text_open(&text), &recording->kernel_symbols);
	write_built(folder, "", "kallsyms", &text);
	ftrace_tables_printk_formats(text_open(&text), &recording->ftrace);
	write_built(folder, "", "printk_formats", &text);
	ftrace_tables_saved_cmdlines(text_open(&text), &recording->ftrace, &listed);
	write_built(folder, "", "saved_cmdlines", &text);
	set_release(&listed);
}

static void write_settings(struct folder *folder, const char *instance,
			   const struct ftrace_buffer *buffer, u32 page_size)
{
	char *events = xasprintf("%sevents/", instance);
	struct text text;

	fprintf(text_open(&text), "[%s]\n", buffer->clock);
	write_built(folder, instance, "trace_clock", &text);
	fprintf(text_open(&text), "%u\n", page_size >> 10);
	write_built(folder, instance, "buffer_subbuf_size_kb", &text);
	ftrace_tables_header_page(text_open(&text), page_size);
	write_built(folder, events, "header_page", &text);
	ftrace_tables_header_event(text_open(&text));
	write_built(folder, events, "header_event", &text);
	free(events);
}

/* A CPU with no events gets an empty file, since a reader numbers the files by their order. */
static void write_cpus(struct folder *folder, const char *instance,
		       const struct ftrace_buffer *buffer, u32 page_size)
{
	u32 count = folder->recording->machine.nr_cpus;

	array_for_each(cpu, &buffer->cpus)
		count = max_u64(count, cpu->cpu + 1);
	for (u32 number = 0; number < min_u64(count, MAX_CPUS); number++) {
		char *directory = xasprintf("%sper_cpu/cpu%u/", instance, number);
		FILE *file = begin_file(folder, directory,
					buffer->snapshot_of ? "snapshot_raw" : "trace_pipe_raw");

		free(directory);
		if (!file)
			return;
		if (page_size != buffer->page_size)
			small_pages_write(folder->recording, buffer, number, file);
		array_for_each(cpu, &buffer->cpus)
			if (cpu->cpu == number && page_size == buffer->page_size)
				ftrace_pages_write_cpu(buffer, cpu, folder->recording->memory,
						       file);
		end_file(folder);
	}
}

/* An instance and its snapshot share one size. */
static u32 choose_page_size(const struct recording *recording, const struct ftrace_buffer *buffer)
{
	array_for_each(other, &recording->ftrace.buffers)
		if (!strcmp(other->snapshot_of ?: other->name,
			    buffer->snapshot_of ?: buffer->name) &&
		    !small_pages_suffice(recording, other))
			return buffer->page_size;
	return PAGE_BYTES;
}

static bool write_folder(const struct export *export, const struct recording *recording,
			 const char *root)
{
	struct folder folder = { export, recording, root };

	write_tables(&folder);
	write_events(&folder);
	array_for_each(buffer, &recording->ftrace.buffers) {
		const char *name = buffer->snapshot_of ?: buffer->name;
		char *instance = *name ? join_path("instances/", name) : xstrdup("");
		u32 page_size = choose_page_size(recording, buffer);

		if (!buffer->snapshot_of)
			write_settings(&folder, instance, buffer, page_size);
		write_cpus(&folder, instance, buffer, page_size);
		free(instance);
	}
	return !folder.failed;
}

bool export_tracefs(const struct export *export)
{
	const struct recording *recording = export->recording, *previous = recording->previous_boot;

	if (!ftrace_has_events(&recording->ftrace) && !previous) {
		complain("%s: it holds no events of ftrace's; 'ptconvert info' lists what it has",
			 recording->name);
		return false;
	}
	return write_folder(export, recording, "") &&
	       (!previous || write_folder(export, previous, "previous-boot/"));
}
