// SPDX-License-Identifier: GPL-2.0
/* perf's copy of the kernel's code, as it was when recording began. */
#include <gelf.h>
#include <unistd.h>

#include "base/file.h"
#include "base/spans.h"
#include "binary/symbol_list.h"
#include "format/perf_layout.h"
#include "read/perf/kcore.h"

struct kcore {
	struct memory memory;
	Elf *elf;
	struct bytes file;
	struct spans code;
};

static size_t read_kcore(struct memory *memory, u64 address, void *buffer, size_t size)
{
	struct kcore *kcore = container_of(memory, struct kcore, memory);
	const struct span *span = spans_from(&kcore->code, address);
	struct bytes code = {};

	if (span && span->start <= address)
		code = bytes_slice(kcore->file, span->offset + address - span->start,
				   min_u64(size, span->end - address));
	size = code.size;
	bytes_read(&code, buffer, size);
	return size;
}

static void destroy_kcore(struct memory *memory)
{
	struct kcore *kcore = container_of(memory, struct kcore, memory);

	elf_end(kcore->elf);
	free(kcore->code.all.items);
	free(kcore);
}

static bool read_code(struct recording *recording, int fd)
{
	struct kcore *kcore = xzalloc(sizeof(*kcore));
	GElf_Phdr header;

	elf_version(EV_CURRENT);
	kcore->memory = (struct memory){ .read = read_kcore, .destroy = destroy_kcore };
	kcore->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	kcore->file.data = (const u8 *)elf_rawfile(kcore->elf, &kcore->file.size);
	for (int i = 0; i < PN_XNUM && gelf_getphdr(kcore->elf, i, &header); i++)
		if (header.p_type == PT_LOAD)
			spans_add(&kcore->code, header.p_vaddr, header.p_filesz, header.p_offset);
	close(fd);
	spans_finish(&kcore->code);
	recording->memory = &kcore->memory;
	return kcore->code.all.count;
}

static bool read_symbols(struct recording *recording, int fd)
{
	FILE *file = must(fdopen(fd, "r"));

	symbols_parse(&recording->kernel_symbols, file, true);
	fclose(file);
	return recording->kernel_symbols.table.count;
}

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
