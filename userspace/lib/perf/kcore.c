// SPDX-License-Identifier: GPL-2.0
/* perf's copy of the kernel's code, as it was when recording began. */
#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/directory.h"
#include "image/symbolfile.h"
#include "perf/format.h"
#include "perf/kcore.h"

/* perf writes one for the kernel and a few for its modules; we write one for each run of code. */
#define MAX_SEGMENTS 65535

struct segment {
	u64 address; /* first, since it is the key */
	struct bytes code;
};

struct kcore {
	struct memory memory;
	Elf *elf;
	ARRAY(struct segment) segments;
};

static int compare_address(const void *key, const void *item)
{
	const struct segment *segment = item;
	u64 address = *(const u64 *)key;

	return address < segment->address ? -1 : address - segment->address >= segment->code.size;
}

static size_t read_kcore(struct memory *memory, u64 address, void *buffer, size_t size)
{
	struct kcore *kcore = container_of(memory, struct kcore, memory);
	const struct segment *segment = bsearch(&address, kcore->segments.items,
						kcore->segments.count, sizeof(*segment),
						compare_address);
	struct bytes code = {};

	if (segment)
		code = bytes_slice(segment->code, address - segment->address, size);
	size = code.size;
	bytes_read(&code, buffer, size);
	return size;
}

static void destroy_kcore(struct memory *memory)
{
	struct kcore *kcore = container_of(memory, struct kcore, memory);

	elf_end(kcore->elf);
	free(kcore->segments.items);
	free(kcore);
}

/* Returns -1 unless it is a plain file; opening another kind could block. */
static int open_part(const char *directory, const char *name)
{
	char *path = xasprintf("%s/%s", directory, name);
	struct stat info;
	int fd = !stat(path, &info) && S_ISREG(info.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) :
							       -1;

	free(path);
	return fd;
}

static bool read_code(struct recording *recording, int fd)
{
	struct kcore *kcore = xzalloc(sizeof(*kcore));
	struct bytes file = {};
	GElf_Phdr header;

	elf_version(EV_CURRENT);
	kcore->memory = (struct memory){ read_kcore, destroy_kcore };
	kcore->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	file.data = (const u8 *)elf_rawfile(kcore->elf, &file.size);
	for (int i = 0; file.data && i < MAX_SEGMENTS && gelf_getphdr(kcore->elf, i, &header); i++)
		if (header.p_type == PT_LOAD)
			*array_push(&kcore->segments) = (struct segment){
				header.p_vaddr, bytes_slice(file, header.p_offset, header.p_filesz)
			};
	close(fd);
	if (!kcore->segments.count) {
		destroy_kcore(&kcore->memory);
		return false;
	}
	array_sort(&kcore->segments, compare_u64_at);
	recording->memory = &kcore->memory;
	return true;
}

static bool read_symbols(struct recording *recording, int fd)
{
	FILE *file = must(fdopen(fd, "r"));
	size_t count = symbolfile_read(file, &recording->kernel_symbols);

	fclose(file);
	return count;
}

static void read_part(struct recording *recording, const char *directory, const char *name,
		      bool (*read)(struct recording *recording, int fd))
{
	int fd = open_part(directory, name);

	if (fd < 0 || !read(recording, fd))
		recording_miss(
			recording,
			"%s/%s is missing, unreadable or damaged; copy the whole directory, as root",
			directory, name);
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
