/* SPDX-License-Identifier: GPL-2.0 */
/* Making small ELF vmcores in memory, and opening them. */
#ifndef PTSNAP_UNIT_MAKE_DUMP_H
#define PTSNAP_UNIT_MAKE_DUMP_H

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "read/container/dump.h"
#include "unit.h"

#define SMALLEST_VMCOREINFO "OSRELEASE=test\n"

static inline void put_note(FILE *file, const char *owner, const void *data, size_t size)
{
	const Elf64_Nhdr header = { strlen(owner) + 1, size };

	fwrite(&header, sizeof(header), 1, file);
	fwrite(owner, 1, header.n_namesz, file);
	fwrite("\0\0", 1, -header.n_namesz % 4, file);
	fwrite(data, 1, size, file);
	fwrite("\0\0", 1, -size % 4, file);
}

/* Returns the descriptor of a file in memory that holds @data. */
static inline int file_of(const void *data, size_t size)
{
	int fd = memfd_create("dump", 0);

	assert_int_equal(write(fd, data, size), size);
	return fd;
}

static inline struct dump *open_bytes(const void *data, size_t size)
{
	int fd = file_of(data, size);
	struct dump *dump = dump_open("test", fd);

	close(fd);
	return dump;
}

static inline void close_dump(struct dump *dump)
{
	dump_virtual(dump)->destroy(dump_virtual(dump));
}

/* Make an ELF vmcore of @memory, with one note.  The page at @filtered is left out. */
static inline void make_elf(struct text *out, struct bytes memory, u64 filtered, const char *owner,
			    struct bytes note)
{
	const u64 start = PAGE_BYTES, rest = min_u64(filtered + PAGE_BYTES, memory.size);
	const Elf64_Ehdr header = { ELFMAG "\2\1\1", ET_CORE, EM_X86_64, .e_phoff = sizeof(header),
				    .e_phnum = 3 };
	const Elf64_Phdr segments[] = {
		{ PT_NOTE, .p_offset = sizeof(header) + sizeof(segments[0]) * 3, .p_filesz = 1024 },
		{ PT_LOAD, 0, start, 0, 0, min_u64(filtered, memory.size), rest },
		{ PT_LOAD, 0, start + rest, 0, rest, memory.size - rest, memory.size - rest },
	};
	FILE *file = text_open(out);

	fwrite(&header, sizeof(header), 1, file);
	fwrite(segments, sizeof(segments), 1, file);
	put_note(file, owner, note.data, note.size);
	fseek(file, start, SEEK_SET);
	fwrite(memory.data, 1, memory.size, file);
	text_close(out);
}

#endif
