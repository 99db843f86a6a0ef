// SPDX-License-Identifier: GPL-2.0
/* "perf record --kcore" saves the kernel's code and kallsyms, as they were when it began. */
#include "base/file.h"
#include "base/segments.h"
#include "binary/symbol_list.h"
#include "format/perf_layout.h"
#include "read/perf/kcore.h"

static bool read_code(struct recording *recording, int fd)
{
	struct segments segments = segments_read_fd(fd);
	struct segment_memory *code = segment_memory_of_fd(fd);

	array_for_each(segment, &segments.all)
		if (segment->p_type == PT_LOAD)
			spans_add(&code->spans, segment->p_vaddr, segment->p_filesz,
				  segment->p_offset);
	free(segments.all.items);
	spans_finish(&code->spans);
	recording->memory = &code->memory;
	return code->spans.all.count;
}

static bool read_symbols(struct recording *recording, int fd)
{
	FILE *file = must(fdopen(fd, "r"));

	symbol_list_parse(&recording->kernel_symbols, file, true);
	fclose(file);
	return recording->kernel_symbols.table.count;
}

/* @read takes over the descriptor, and returns false if the file held nothing of use. */
static void read_part(struct recording *recording, const char *directory, const char *name,
		      bool (*read)(struct recording *recording, int fd))
{
	char *path = xasprintf("%s/%s", directory, name);
	int fd = file_open_regular(unpacked_path(&recording->binaries.unpacked, path));

	if (fd < 0 || !read(recording, fd))
		recording_miss(
			recording,
			"%s is missing, unreadable or damaged; copy the whole directory, as root",
			path);
	free(path);
}

/* The directory for @name, which is perf's directory or the data in it; or NULL. */
static char *kcore_directory_of(const char *name)
{
	const char *base = basename(name);

	if (is_directory(name))
		return xasprintf("%s/" PERF_KCORE_DIRECTORY, name);
	if (!strcmp(base, PERF_DATA_NAME))
		return xasprintf("%.*s" PERF_KCORE_DIRECTORY, (int)(base - name), name);
	return NULL;
}

void kcore_read(struct recording *recording)
{
	char *path = kcore_directory_of(recording->name);
	bool exists;

	if (!path)
		return;
	exists = is_directory(path);
	array_for_each(file, &recording->binaries.unpacked.files)
		exists |= starts_with(file->name, path);
	if (exists) {
		read_part(recording, path, "kcore", read_code);
		read_part(recording, path, "kallsyms", read_symbols);
	}
	free(path);
}
