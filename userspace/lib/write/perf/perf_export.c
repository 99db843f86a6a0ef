// SPDX-License-Identifier: GPL-2.0
/*
 * A recording as perf.data.  perf cannot take code from a dump, so "fileless" code, which is in
 * no file that perf will find, is written beside it: the kernel's as "perf record --kcore"
 * leaves it, and a process's as an ELF file, much as "perf inject --jit" does.
 */
#include <limits.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "base/outfile.h"
#include "base/set.h"
#include "format/ftrace_tables.h"
#include "format/perf_layout.h"
#include "write/perf/buildid_cache.h"
#include "write/perf/perf_maps.h"
#include "write/perf/perf_tasks.h"

#define KERNEL_IMAGE_SIZE (UINT64_C(1) << 30)

/* A record's size has 16 bits. */
#define MAX_POKE_SIZE 65000

struct exporter {
	const struct export *export;
	struct recording *recording;
	struct executed_code code;
	struct set asked, provided; /* binaries, by address: those looked for, and those found */
	u64 kernel_start, kernel_end; /* of vmlinux's code; 0 if none of it ran */
	struct perf_writer writer;
};

/* Fill the holes in vmlinux's code: perf follows task switches only if that is one piece. */
static void gather_kernel(struct exporter *exporter)
{
	struct recording *recording = exporter->recording;
	u64 start = recording->machine.kernel_base, end = 0;

	array_for_each(entry, &exporter->code.pages) {
		u64 address = (*entry)->address;

		if (address - KERNEL_IMAGE_BASE < KERNEL_IMAGE_SIZE) {
			start = start - KERNEL_IMAGE_BASE < KERNEL_IMAGE_SIZE ?
					min_u64(start, address) :
					address;
			end = max_u64(end, address + PAGE_BYTES);
		}
	}
	if (!end)
		return;
	executed_code_add_kernel(&exporter->code, recording, start, end);
	/* Undo the patches: perf starts from this code, and applies each TEXT_POKE itself. */
	array_for_each(page, &exporter->code.pages)
		patches_apply(&recording->patches, 0, (*page)->address, (*page)->bytes, PAGE_BYTES,
			      PAGE_BYTES);
	exporter->kernel_start = start;
	exporter->kernel_end = end;
}

static bool perf_will_find(struct exporter *exporter, const struct code_page *page)
{
	const struct binary *binary = page->source.binary;

	/* A file that the user placed may have no mapping that would lead perf to it. */
	if (!page->is_in_file ||
	    binaries_find_placed(&exporter->recording->binaries, page->address))
		return false;
	if (set_add(&exporter->asked, (uintptr_t)binary) &&
	    buildid_cache_provide(exporter->export, binary))
		set_add(&exporter->provided, (uintptr_t)binary);
	return set_has(&exporter->provided, (uintptr_t)binary);
}

static int pid_of(const struct code_page *page)
{
	if (is_kernel_address(page->address))
		return KERNEL_PID;
	return page->source.space ? page->source.space->pid : 0;
}

/* The pages of process @pid that perf will find in no file.  The caller frees pages.items. */
static struct code_elf find_fileless_code(struct exporter *exporter, int pid)
{
	struct code_elf fileless = {};

	array_for_each(page, &exporter->code.pages)
		if (pid_of(*page) == pid && !perf_will_find(exporter, *page))
			code_elf_add(&fileless, *page);
	return fileless;
}

/* perf checks that _text, which the kernel's MMAP record names, is where that record says. */
static void list_kernel_symbols(const struct exporter *exporter, FILE *file)
{
	fprintf(file, "%016" PRIx64 " T _text\n%016" PRIx64 " T _stext\n", exporter->kernel_start,
		exporter->kernel_start);
	ftrace_tables_kallsyms(file, &exporter->recording->kernel_symbols);
}

static bool write_listing(const struct exporter *exporter, const char *directory, const char *name,
			  void (*list)(const struct exporter *exporter, FILE *file))
{
	char *path = xasprintf("%s/%s", directory, name);
	struct outfile out;
	bool opened = outfile_open(&out, path, exporter->export->file_mode);

	free(path);
	if (opened && list)
		list(exporter, out.file);
	return opened && outfile_commit(&out);
}

/* Write the kcore directory.  perf takes modules' code from kcore, but "modules" must exist. */
static bool write_kernel(struct exporter *exporter)
{
	const struct export *export = exporter->export;
	struct code_elf kernel = find_fileless_code(exporter, KERNEL_PID);
	char *directory = xasprintf("%s/" PERF_KCORE_DIRECTORY, export->path);
	char *path = xasprintf("%s/kcore", directory);
	bool written = make_directory(export->path, export->directory_mode) &&
		       make_directory(directory, export->directory_mode) &&
		       code_elf_write(&kernel, &exporter->code, path, export->file_mode) &&
		       write_listing(exporter, directory, "kallsyms", list_kernel_symbols) &&
		       write_listing(exporter, directory, "modules", NULL);

	free(kernel.pages.items);
	free(directory);
	free(path);
	return written;
}

/* The ELF files that hold the processes' fileless code. */
struct fileless_code {
	ARRAY(struct code_elf) files; /* one for each of the recording's spaces */
	char directory[PATH_MAX];
};

static char *fileless_path(const struct fileless_code *fileless, const struct space *space)
{
	return xasprintf("%s/%d.elf", fileless->directory, space->pid);
}

static bool write_fileless_code(struct exporter *exporter, struct fileless_code *fileless)
{
	const struct export *export = exporter->export;
	char *directory = xasprintf(exporter->kernel_end ? "%s/code" : "%s.code", export->path);
	bool written = true;

	array_for_each(space, &exporter->recording->spaces) {
		struct code_elf *file = array_push(&fileless->files);
		char *path;

		if ((*space)->pid != KERNEL_PID)
			*file = find_fileless_code(exporter, (*space)->pid);
		if (!file->pages.count || !written)
			continue;
		written = make_directory(directory, export->directory_mode) &&
			  realpath(directory, fileless->directory);
		path = fileless_path(fileless, *space);
		written = written && code_elf_write(file, &exporter->code, path, export->file_mode);
		free(path);
	}
	free(directory);
	return written;
}

static void put_kernel_mapping(struct exporter *exporter)
{
	const struct sample_id sample_id = { { -1, 0 } };
	const struct mmap_body body = { sample_id.task, exporter->kernel_start,
					exporter->kernel_end - exporter->kernel_start,
					exporter->kernel_start };

	perf_writer_record(&exporter->writer, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL,
			   BYTES_OF(body), PERF_KERNEL_NAME "_text", &sample_id);
}

static void put_patch(struct perf_writer *writer, const struct patch *patch)
{
	struct poke_body body = { patch->address, patch->before.size, patch->after.size };
	struct text text;

	if (!body.new_size || patch->before.size + patch->after.size > MAX_POKE_SIZE)
		return;
	fwrite(&body, sizeof(body), 1, text_open(&text));
	if (body.old_size)
		fwrite(patch->before.data, 1, body.old_size, text.file);
	fwrite(patch->after.data, 1, body.new_size, text.file);
	text_close(&text);
	perf_writer_record(writer, PERF_RECORD_TEXT_POKE, PERF_RECORD_MISC_KERNEL,
			   (struct bytes){ (const u8 *)text.data, text.size }, NULL,
			   &(struct sample_id){ { -1, -1 }, patch->time });
	free(text.data);
}

static bool write_data(struct exporter *exporter, const struct fileless_code *fileless)
{
	const struct export *export = exporter->export;
	const struct recording *recording = exporter->recording;
	char *path = xasprintf("%s%s", export->path,
			       exporter->kernel_end ? "/" PERF_DATA_NAME : "");
	struct outfile out;
	bool opened = outfile_open(&out, path, export->file_mode);

	free(path);
	if (!opened)
		return false;
	perf_writer_begin(&exporter->writer, export, out.file);
	if (exporter->kernel_end)
		put_kernel_mapping(exporter);
	array_for_each(patch, &recording->patches.all)
		put_patch(&exporter->writer, patch);
	perf_tasks_write(&exporter->writer);
	for (size_t i = 0; i < recording->spaces.count; i++) {
		const struct space *space = recording->spaces.items[i];

		path = fileless_path(fileless, space);
		if (space->pid >= 0)
			perf_maps_write(&exporter->writer, space, &fileless->files.items[i], path);
		free(path);
	}
	perf_writer_end(&exporter->writer);
	return outfile_commit(&out);
}

bool export_perf(const struct export *export)
{
	struct exporter exporter = { .export = export, .recording = export->recording };
	struct fileless_code fileless = {};
	bool written;

	array_for_each(stream, &export->streams)
		executed_code_add_stream(&exporter.code, export->recording, *stream);
	gather_kernel(&exporter);
	executed_code_finish(&exporter.code);
	written = (!exporter.kernel_end || write_kernel(&exporter)) &&
		  write_fileless_code(&exporter, &fileless) && write_data(&exporter, &fileless);

	array_for_each(file, &fileless.files)
		free(file->pages.items);
	free(fileless.files.items);
	set_release(&exporter.asked);
	set_release(&exporter.provided);
	executed_code_release(&exporter.code);
	return written;
}
