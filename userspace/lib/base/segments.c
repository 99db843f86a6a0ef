// SPDX-License-Identifier: GPL-2.0
/* Reading an ELF file's program headers, and the memory that its segments hold. */
#include <byteswap.h>
#include <unistd.h>

#include "base/file.h"
#include "base/segments.h"

/* A bound on the memory that a sparse file can cost.  vm.max_map_count is rarely over 2^20. */
#define MAX_SEGMENTS (1 << 22)

/* What the ELF header says of the program header table. */
struct header_table {
	read_at_fn read;
	const void *file;
	bool is_32bit;
	bool is_swapped; /* it has 64 bits, and is big-endian */
	u64 offset;
	u64 entry_size;
	u64 count;
	u64 sections; /* the offset of the section header table, or 0 */
};

static bool read_elf_header(struct header_table *table)
{
	union {
		Elf64_Ehdr wide;
		Elf32_Ehdr narrow;
	} header;

	if (!table->read(table->file, 0, &header, sizeof(header)) ||
	    memcmp(header.wide.e_ident, ELFMAG, SELFMAG) != 0)
		return false;
	table->is_32bit = header.wide.e_ident[EI_CLASS] == ELFCLASS32;
	table->offset = table->is_32bit ? header.narrow.e_phoff : header.wide.e_phoff;
	table->entry_size = table->is_32bit ? sizeof(Elf32_Phdr) : sizeof(Elf64_Phdr);
	table->count = table->is_32bit ? header.narrow.e_phnum : header.wide.e_phnum;
	table->sections = table->is_32bit ? header.narrow.e_shoff : header.wide.e_shoff;
	table->is_swapped = !table->is_32bit && header.wide.e_ident[EI_DATA] == ELFDATA2MSB;
	if (table->is_swapped) {
		table->offset = bswap_64(table->offset);
		table->count = bswap_16(table->count);
		table->sections = 0;
	}
	return true;
}

static void swap_entry(Elf64_Phdr *segment)
{
	*segment = (Elf64_Phdr){
		bswap_32(segment->p_type),  bswap_32(segment->p_flags), bswap_64(segment->p_offset),
		bswap_64(segment->p_vaddr), bswap_64(segment->p_paddr), bswap_64(segment->p_filesz),
		bswap_64(segment->p_memsz), bswap_64(segment->p_align),
	};
}

static bool read_entry(const struct header_table *table, u64 index, Elf64_Phdr *segment)
{
	u64 offset = table->offset + index * table->entry_size;
	Elf32_Phdr narrow;

	if (!table->is_32bit) {
		if (!table->read(table->file, offset, segment, sizeof(*segment)))
			return false;
		if (table->is_swapped)
			swap_entry(segment);
		return true;
	}
	if (!table->read(table->file, offset, &narrow, sizeof(narrow)))
		return false;
	*segment = (Elf64_Phdr){
		.p_type = narrow.p_type,
		.p_flags = narrow.p_flags,
		.p_offset = narrow.p_offset,
		.p_vaddr = narrow.p_vaddr,
		.p_paddr = narrow.p_paddr,
		.p_filesz = narrow.p_filesz,
		.p_memsz = narrow.p_memsz,
		.p_align = narrow.p_align,
	};
	return true;
}

/* The number of segments that section 0 gives, or 0 if the file has no such section. */
static u64 count_in_section(const struct header_table *table)
{
	u64 field = table->is_32bit ? offsetof(Elf32_Shdr, sh_info) : offsetof(Elf64_Shdr, sh_info);
	u32 count;

	if (!table->sections ||
	    !table->read(table->file, table->sections + field, &count, sizeof(count)))
		return 0;
	return count;
}

/* How many entries fit before the notes, or 0 unless the first entry is of notes further on. */
static u64 count_before_notes(const struct header_table *table)
{
	Elf64_Phdr first;

	if (!read_entry(table, 0, &first) || first.p_type != PT_NOTE ||
	    first.p_offset <= table->offset)
		return 0;
	return (first.p_offset - table->offset) / table->entry_size;
}

/*
 * If e_phnum is PN_XNUM, the true count is in the header of section 0.  Linux writes
 * that at the very end of a core, so any cut loses it.  But Linux also puts the notes
 * right after the table, so they show where the table ends.
 */
static u64 extended_count(const struct header_table *table)
{
	u64 stated = count_in_section(table), room = count_before_notes(table);

	if (stated && room)
		return min_u64(stated, room);
	return max_u64(stated, room) ?: PN_XNUM;
}

struct segments segments_read(read_at_fn read, const void *file, u64 limit)
{
	struct header_table table = { read, file };
	struct segments segments = {};
	Elf64_Phdr segment;
	u64 count;

	if (!read_elf_header(&table))
		return segments;
	count = table.count == PN_XNUM ? extended_count(&table) : table.count;
	count = min_u64(count, min_u64(limit, MAX_SEGMENTS));
	for (u64 i = 0; i < count && read_entry(&table, i, &segment); i++)
		*array_push(&segments.all) = segment;
	return segments;
}

static bool read_fd(const void *fd, u64 offset, void *buffer, size_t size)
{
	return file_read_at(*(const int *)fd, offset, buffer, size);
}

struct segments segments_read_fd(int fd)
{
	return segments_read(read_fd, &fd, MAX_SEGMENTS);
}

/* Returns how many of the @size bytes at @offset the file has. */
static size_t read_file(const struct segment_memory *source, u64 offset, void *buffer, size_t size)
{
	struct bytes found = bytes_slice(source->map, offset, size);
	ssize_t length;

	if (source->fd >= 0) {
		length = pread(source->fd, buffer, size, (off_t)offset);
		return length > 0 ? length : 0;
	}
	size = found.size;
	bytes_read(&found, buffer, size);
	return size;
}

/* Read from @address up to the next start or end of a span, at most. */
static size_t read_piece(const struct segment_memory *source, u64 address, void *buffer,
			 size_t size)
{
	const struct span *span = spans_from(&source->spans, address);

	if (span && span->start <= address)
		return read_file(source, span->offset + address - span->start, buffer,
				 min_u64(size, span->end - address));
	if (!source->fallback)
		return 0;
	return source->fallback->read(source->fallback, address, buffer,
				      span ? min_u64(size, span->start - address) : size);
}

static size_t read_memory(struct memory *memory, u64 address, void *buffer, size_t size)
{
	const struct segment_memory *source = container_of(memory, struct segment_memory, memory);
	size_t done = 0, piece;

	while (done < size &&
	       (piece = read_piece(source, address + done, (u8 *)buffer + done, size - done)))
		done += piece;
	return done;
}

static void destroy_memory(struct memory *memory)
{
	struct segment_memory *source = container_of(memory, struct segment_memory, memory);

	if (source->fallback)
		source->fallback->destroy(source->fallback);
	if (source->fd >= 0)
		close(source->fd);
	free(source->spans.all.items);
	free(source);
}

struct segment_memory *segment_memory_of_fd(int fd)
{
	struct segment_memory *source = xzalloc(sizeof(*source));

	source->memory = (struct memory){ .read = read_memory, .destroy = destroy_memory };
	source->fd = fd;
	return source;
}

struct segment_memory *segment_memory_of_map(struct bytes map)
{
	struct segment_memory *source = segment_memory_of_fd(-1);

	source->map = map;
	return source;
}
