// SPDX-License-Identifier: GPL-2.0
/*
 * A recording as perf.data.  perf cannot take code from a dump, so "fileless" code, which is in
 * no file that perf will find, is written beside it: the kernel's as "perf record --kcore"
 * leaves it, and a process's as an ELF file, much as "perf inject --jit" does.
 */
#include <zlib.h>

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

static bool write_kallsyms(const struct exporter *exporter, const char *name)
{
	struct outfile out;

	if (!outfile_open(&out, exporter->export->output, name))
		return false;
	list_kernel_symbols(exporter, out.file);
	return outfile_commit(&out);
}

/* Write the kcore directory.  perf takes modules' code from kcore, but "modules" must exist. */
static bool write_kernel(struct exporter *exporter)
{
	struct output *output = exporter->export->output;
	char *kcore, *kallsyms, *modules;
	struct code_elf kernel;
	bool written;

	if (output->stream) {
		complain(
			"a kernel's trace becomes a directory, which %s cannot take; give -o a name for it",
			output->path);
		return false;
	}
	kernel = find_fileless_code(exporter, KERNEL_PID);
	kcore = xasprintf("%s/" PERF_KCORE_DIRECTORY "/kcore", output->name);
	kallsyms = xasprintf("%s/" PERF_KCORE_DIRECTORY "/kallsyms", output->name);
	modules = xasprintf("%s/" PERF_KCORE_DIRECTORY "/modules", output->name);
	written = code_elf_write(&kernel, &exporter->code, output, kcore) &&
		  write_kallsyms(exporter, kallsyms) &&
		  outfile_write(output, modules, (struct bytes){});
	free(kernel.pages.items);
	free(kcore);
	free(kallsyms);
	free(modules);
	return written;
}

/* The ELF file that holds a process's fileless code. */
struct fileless_code {
	struct code_elf file;
	char *path; /* absolute, as perf.data gives it; NULL if there is no such code */
};

/* The name tells the code too, so that an older export never finds another crash's in its place. */
static char *name_code(const struct code_elf *file, const char *directory, int pid)
{
	u32 sum = 0;

	array_for_each(page, &file->pages)
		sum = crc32(sum, (*page)->bytes, PAGE_BYTES);
	return xasprintf("%s%d-%08x.elf", directory, pid, sum);
}

static bool write_code_file(struct exporter *exporter, struct fileless_code *fileless, int pid,
			    struct output *output, const char *directory)
{
	char *name = name_code(&fileless->file, directory, pid), *top;
	bool written = code_elf_write(&fileless->file, &exporter->code, output, name);

	top = written ? realpath(*output->prefix ? output->prefix : ".", NULL) : NULL;
	if (top)
		fileless->path = xasprintf("%s/%s", top, name);
	else if (written)
		cannot_write(output->prefix, name);
	free(top);
	free(name);
	return fileless->path;
}

static void gather_fileless_code(struct exporter *exporter, struct fileless_code *fileless)
{
	const struct recording *recording = exporter->recording;

	for (size_t i = 0; i < recording->spaces.count; i++) {
		int pid = recording->spaces.items[i]->pid;

		if (pid != KERNEL_PID)
			fileless[i].file = find_fileless_code(exporter, pid);
		if (!fileless[i].file.pages.count || !exporter->export->output->stream)
			continue;
		recording_miss(
			exporter->recording,
			"code that perf will find in no file is left out, since it must lie beside perf.data; give -o a file");
		fileless[i].file.pages.count = 0;
	}
}

/* The code goes into the export if that is a directory, and else into a directory beside it. */
static bool write_fileless_code(struct exporter *exporter, struct fileless_code *fileless)
{
	struct output *output = exporter->export->output;
	struct output beside = { .is_public = output->is_public };
	char *inside = xasprintf("%s/code/", output->name);
	char *path = xasprintf("%s%s.code", output->prefix ?: "", output->name);
	bool written = true, is_inside = exporter->kernel_end;

	output_to_directory(&beside, path, false);
	for (size_t i = 0; written && i < exporter->recording->spaces.count; i++)
		if (fileless[i].file.pages.count)
			written = write_code_file(exporter, &fileless[i],
						  exporter->recording->spaces.items[i]->pid,
						  is_inside ? output : &beside,
						  is_inside ? inside : "");
	written = output_end(&beside, written);
	output_release(&beside);
	free(inside);
	free(path);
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
	char *name = xasprintf("%s%s", export->output->name,
			       exporter->kernel_end ? "/" PERF_DATA_NAME : "");
	struct outfile out;
	bool opened = outfile_open(&out, export->output, name);

	free(name);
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

		if (space->pid >= 0)
			perf_maps_write(&exporter->writer, space, &fileless[i].file,
					fileless[i].path);
	}
	perf_writer_end(&exporter->writer);
	return outfile_commit(&out);
}

bool export_perf(const struct export *export)
{
	struct exporter exporter = { .export = export, .recording = export->recording };
	size_t count = export->recording->spaces.count;
	struct fileless_code *fileless = xzalloc(count * sizeof(*fileless));
	bool written;

	array_for_each(stream, &export->streams)
		executed_code_add_stream(&exporter.code, export->recording, *stream);
	gather_kernel(&exporter);
	executed_code_finish(&exporter.code);
	gather_fileless_code(&exporter, fileless);
	written = (!exporter.kernel_end || write_kernel(&exporter)) &&
		  write_fileless_code(&exporter, fileless) && write_data(&exporter, fileless);

	for (size_t i = 0; i < count; i++) {
		free(fileless[i].file.pages.items);
		free(fileless[i].path);
	}
	free(fileless);
	set_release(&exporter.asked);
	set_release(&exporter.provided);
	executed_code_release(&exporter.code);
	return written;
}
