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
	int fd = file_open_regular(path);

	if (fd < 0 || !read(recording, fd))
		recording_miss(
			recording,
			"%s is missing, unreadable or damaged; copy the whole directory, as root",
			path);
	free(path);
}

void kcore_read(struct recording *recording, const char *directory)
{
	char *path = xasprintf("%s/" PERF_KCORE_DIRECTORY, directory);

	if (is_directory(path)) {
		read_part(recording, path, "kcore", read_code);
		read_part(recording, path, "kallsyms", read_symbols);
	}
	free(path);
}
