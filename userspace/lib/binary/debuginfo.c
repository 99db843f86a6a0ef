// SPDX-License-Identifier: GPL-2.0
/*
 * Opening a binary's DWARF.  Distributions compress it, and libdw would inflate
 * every section with zlib, which takes longer than all the rest of a report.
 *
 * So the sections that we read are inflated here, with libdeflate and in parallel,
 * straight into an image: a small ELF file in memory that has only those sections.
 * libdw opens the image like any other file, and the original is only ever read.
 * A file for which no image can be made is left to libdw.
 */
#include <gelf.h>
#include <libdeflate.h>

#include "base/parallel.h"
#include "binary/debuginfo.h"
#include "binary/function.h"

/* No deflate stream expands by a larger factor. */
#define MAX_RATIO 1032

/* Several times the C library's DWARF.  More is not worth inflating before it is asked for. */
#define MAX_PREPARED_SIZE (UINT64_C(32) << 20)

/* DWARF has about twenty kinds of section. */
#define MAX_SECTIONS 64

/* Source lines and inlined functions need none of these, so the image leaves them out. */
static const char *const unread[] = { ".debug_loc*", ".debug_mac*", ".debug_frame", ".debug_*pub*",
				      ".debug_names" };

struct image_section {
	Elf64_Shdr header; /* as the image has it */
	struct bytes source; /* in the original file */
	bool is_deflated; /* otherwise @source is copied as it is */
};

/* The image holds an ELF header, the section headers, and then the sections. */
struct dwarf_image {
	Elf64_Ehdr header;
	ARRAY(struct image_section) sections; /* from index 1, which is the table of their names */
	u64 size;
	u8 *data; /* NULL until filling begins */
	struct team *team; /* the threads that are filling @data, or NULL */
	Elf *elf; /* @data, once it is full */
};

#define HEADERS_SIZE (sizeof(Elf64_Ehdr) + (1 + MAX_SECTIONS) * sizeof(Elf64_Shdr))

static Elf *file_with_dwarf(const struct binary *binary)
{
	return binary->debug_elf ?: binary->elf;
}

/* A section that is compressed in some other way is copied, for libdw to deal with. */
static struct image_section *add_section(struct dwarf_image *image, struct bytes file,
					 Elf_Scn *original)
{
	struct image_section *section = array_push(&image->sections);
	Elf64_Shdr *header = &section->header;
	GElf_Chdr compression;

	gelf_getshdr(original, header);
	section->source = bytes_slice(file, header->sh_offset, header->sh_size);
	header->sh_size = section->source.size;
	section->is_deflated = gelf_getchdr(original, &compression) &&
			       compression.ch_type == ELFCOMPRESS_ZLIB &&
			       compression.ch_size / MAX_RATIO <= section->source.size;
	if (section->is_deflated) {
		bytes_take(&section->source, sizeof(Elf64_Chdr));
		header->sh_flags &= ~(u64)SHF_COMPRESSED;
		header->sh_size = compression.ch_size;
	}
	header->sh_offset = image->size;
	header->sh_addralign = 1;
	image->size += align_up(header->sh_size, sizeof(u64));
	return section;
}

/* "debug" is also in .gnu_debugaltlink, which names the file that dwz moved shared DWARF to. */
static bool is_needed(const char *name, const GElf_Shdr *header)
{
	return name && header->sh_type != SHT_NOBITS && strstr(name, "debug") &&
	       !name_matches_any(name, unread, ARRAY_SIZE(unread));
}

/* Choose the image's sections and their places.  Returns false if an image would not help. */
static bool lay_out(struct dwarf_image *image, Elf *elf)
{
	Elf_Scn *original = NULL;
	bool any_deflated = false;
	struct bytes file = {};
	GElf_Shdr header;
	u64 stored = 0;
	size_t names;

	file.data = (const u8 *)elf_rawfile(elf, &file.size);
	if (!gelf_getehdr(elf, &image->header) || image->header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    image->header.e_ident[EI_DATA] != ELFDATA2LSB || elf_getshdrstrndx(elf, &names))
		return false;
	image->size = HEADERS_SIZE;
	add_section(image, file, elf_getscn(elf, names));
	while ((original = elf_nextscn(elf, original)) && gelf_getshdr(original, &header)) {
		if (!is_needed(elf_strptr(elf, names, header.sh_name), &header))
			continue;
		/* Sections that overlap could make the image far larger than the file. */
		if (image->sections.count == MAX_SECTIONS || header.sh_size > file.size - stored)
			return false;
		stored += header.sh_size;
		any_deflated |= add_section(image, file, original)->is_deflated;
	}
	return any_deflated;
}

/* Runs on any thread, and so calls nothing in libelf, which is not thread-safe. */
static void fill_section(void *context, size_t index)
{
	struct dwarf_image *image = context;
	struct image_section *section = &image->sections.items[index];
	u8 *to = image->data + section->header.sh_offset;
	struct libdeflate_decompressor *inflater;
	struct bytes source = section->source;

	if (!section->is_deflated) {
		bytes_read(&source, to, source.size);
		return;
	}
	inflater = must(libdeflate_alloc_decompressor());
	/* libdw skips a section that has no contents, and reads the others. */
	if (libdeflate_zlib_decompress(inflater, source.data, source.size, to,
				       section->header.sh_size, NULL) != LIBDEFLATE_SUCCESS)
		section->header.sh_type = SHT_NOBITS;
	libdeflate_free_decompressor(inflater);
}

static void destroy_image(struct dwarf_image *image)
{
	if (image->team)
		parallel_end(image->team, false);
	elf_end(image->elf);
	free(image->data);
	free(image->sections.items);
	free(image);
}

/* Start filling the binary's image, unless it needs none or that is larger than @max_size. */
static void begin_image(struct binary *binary, u64 max_size)
{
	struct dwarf_image *image;

	if (binary->dwarf_image)
		return;
	image = xzalloc(sizeof(*image));
	if (lay_out(image, file_with_dwarf(binary)) && image->size <= max_size)
		image->data = calloc(1, image->size);
	if (!image->data) {
		destroy_image(image);
		return;
	}
	image->team = parallel_begin(image->sections.count, fill_section, image);
	binary->dwarf_image = image;
}

/* Wait for the sections, write the headers, and open the result. */
static Elf *finish_image(struct dwarf_image *image)
{
	Elf64_Ehdr *header = (Elf64_Ehdr *)image->data;
	Elf64_Shdr *table = (Elf64_Shdr *)(header + 1);

	parallel_end(image->team, true);
	image->team = NULL;
	*header = image->header;
	header->e_phoff = 0;
	header->e_phnum = 0;
	header->e_shoff = sizeof(*header);
	header->e_shnum = 1 + image->sections.count;
	header->e_shstrndx = 1;
	for (size_t i = 0; i < image->sections.count; i++)
		table[1 + i] = image->sections.items[i].header;
	image->elf = elf_memory((char *)image->data, image->size);
	return image->elf;
}

void binary_prepare_dwarf(struct binary *binary)
{
	if (!binary->dwarf_read && file_with_dwarf(binary))
		begin_image(binary, MAX_PREPARED_SIZE);
}

Dwarf *binary_dwarf(struct binary *binary)
{
	Elf *elf = file_with_dwarf(binary);

	if (!binary->dwarf_read && elf) {
		begin_image(binary, SIZE_MAX);
		if (binary->dwarf_image)
			elf = finish_image(binary->dwarf_image);
		binary->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	}
	binary->dwarf_read = true;
	return binary->dwarf;
}

void binary_release_dwarf(struct binary *binary)
{
	dwarf_end(binary->dwarf);
	if (binary->dwarf_image)
		destroy_image(binary->dwarf_image);
}
