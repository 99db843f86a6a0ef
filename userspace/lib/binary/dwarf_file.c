// SPDX-License-Identifier: GPL-2.0
/*
 * Distributions compress DWARF.  libdw would inflate every section with zlib, which takes longer
 * than all the rest of a report; it skips in silence one that it cannot, and before elfutils 0.189
 * it knows no zstd.  So the sections are unpacked here, in parallel.
 *
 * libdw is then given a view: an ELF file in memory that has only section headers, and whose
 * sections are pointed at the unpacked bytes.
 */
#include <dwarf.h>
#include <gelf.h>
#include <libdeflate.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/parallel.h"
#include "binary/dwarf_file.h"

/* The C library's <elf.h> has this only from version 2.37. */
#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

/* No deflate stream expands by a larger factor, and no real DWARF does with zstd. */
#define MAX_RATIO 1032

/* Several times the C library's DWARF.  More is not worth unpacking before it is asked for. */
#define MAX_PREPARED_SIZE (UINT64_C(32) << 20)

/* A .zdebug section starts with this, and then has its unpacked size in big-endian order. */
#define GNU_MAGIC "ZLIB"

#define DAMAGED "is damaged"

static const char *const part_names[NR_PARTS] = {
	[PART_INFO] = "info",	      [PART_ABBREV] = "abbrev",
	[PART_ADDR] = "addr",	      [PART_ARANGES] = "aranges",
	[PART_LINE] = "line",	      [PART_LINE_STR] = "line_str",
	[PART_RANGES] = "ranges",     [PART_RNGLISTS] = "rnglists",
	[PART_STR] = "str",	      [PART_STR_OFFSETS] = "str_offsets",
	[PART_CU_INDEX] = "cu_index", [PART_FRAME] = "frame",
};

struct section {
	enum dwarf_part part;
	struct bytes stored;
	u32 compression; /* an ELFCOMPRESS_ value, or 0 */
	u64 size; /* once unpacked */
	u8 *unpacked; /* or NULL */
	const char *problem; /* or NULL */
	bool lacks_memory;
};

struct dwarf_file {
	ARRAY(struct section) sections;
	u64 unpacked_size;
	struct team *team; /* the threads that are unpacking, or NULL */
};

/* Returns NR_PARTS for a section that is not wanted. */
static enum dwarf_part find_part(Elf *elf, const GElf_Shdr *header, bool is_split, bool *is_gnu)
{
	const char *name = elf_section_name(elf, header);
	enum dwarf_part part;

	*is_gnu = starts_with(name, ".zdebug_");
	if (header->sh_type == SHT_NOBITS || !(*is_gnu || starts_with(name, ".debug_")))
		return NR_PARTS;
	name = strchr(name, '_') + 1;
	for (part = 0; part < NR_PARTS; part++)
		if (starts_with(name, part_names[part]) &&
		    !strcmp(name + strlen(part_names[part]),
			    is_split && part != PART_CU_INDEX ? ".dwo" : ""))
			break;
	return part;
}

bool elf_has_dwarf(Elf *elf)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	bool is_gnu;

	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header))
		if (find_part(elf, &header, false, &is_gnu) == PART_INFO)
			return true;
	return false;
}

static void read_compression(struct section *section, Elf *elf, u64 flags, bool is_gnu)
{
	struct bytes *stored = &section->stored;

	if (flags & SHF_COMPRESSED) {
		size_t word = gelf_getclass(elf) == ELFCLASS32 ? sizeof(u32) : sizeof(u64);

		section->compression = bytes_take_number(stored, word);
		section->size = bytes_take_number(stored, word);
		bytes_take(stored, word);
		if (section->compression != ELFCOMPRESS_ZLIB &&
		    section->compression != ELFCOMPRESS_ZSTD)
			section->problem = "is compressed in an unknown way";
	} else if (is_gnu) {
		bytes_take(stored, strlen(GNU_MAGIC));
		section->compression = ELFCOMPRESS_ZLIB;
		section->size = __builtin_bswap64(bytes_take_number(stored, sizeof(u64)));
	}
	if (section->size / MAX_RATIO > stored->size)
		section->problem = DAMAGED;
}

struct dwarf_file *dwarf_file_create(Elf *elf, bool is_split)
{
	struct dwarf_file *file = xzalloc(sizeof(*file));
	struct bytes contents = elf_contents(elf);
	u64 left = contents.size;
	Elf_Scn *original = NULL;
	GElf_Shdr header;
	bool is_gnu;

	while ((original = elf_nextscn(elf, original)) && gelf_getshdr(original, &header)) {
		enum dwarf_part part = find_part(elf, &header, is_split, &is_gnu);
		struct section *section;

		if (part == NR_PARTS)
			continue;
		section = array_push(&file->sections);
		section->part = part;
		section->stored = bytes_slice(contents, header.sh_offset, header.sh_size);
		/* Sections that overlap could unpack to far more than the ratio allows. */
		if (section->stored.size < header.sh_size || header.sh_size > left) {
			section->problem = DAMAGED;
			continue;
		}
		left -= header.sh_size;
		read_compression(section, elf, header.sh_flags, is_gnu);
		file->unpacked_size += section->size;
	}
	return file;
}

static bool inflate_zlib(struct section *section)
{
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	bool whole = inflater &&
		     libdeflate_zlib_decompress(inflater, section->stored.data,
						section->stored.size, section->unpacked,
						section->size, NULL) == LIBDEFLATE_SUCCESS;

	section->lacks_memory = !inflater;
	libdeflate_free_decompressor(inflater);
	return whole;
}

static bool inflate_zstd(struct section *section)
{
	size_t size = ZSTD_decompress(section->unpacked, section->size, section->stored.data,
				      section->stored.size);

	section->lacks_memory = ZSTD_getErrorCode(size) == ZSTD_error_memory_allocation;
	return size == section->size;
}

/* Runs on any thread, and so calls nothing in libelf, which is not thread-safe. */
static void unpack_section(void *context, size_t index)
{
	struct dwarf_file *file = context;
	struct section *section = &file->sections.items[index];

	if (!section->compression || section->problem)
		return;
	section->unpacked = malloc(section->size + 1);
	section->lacks_memory = !section->unpacked;
	if (!section->unpacked ||
	    !(section->compression == ELFCOMPRESS_ZLIB ? inflate_zlib : inflate_zstd)(section))
		section->problem = DAMAGED;
}

void dwarf_file_prepare(struct dwarf_file *file)
{
	if (file->unpacked_size && file->unpacked_size <= MAX_PREPARED_SIZE)
		file->team = parallel_begin(file->sections.count, unpack_section, file);
}

/* With -fdebug-types-section, a .dwo file has a further .debug_info.dwo section for each type. */
static bool is_type_unit(struct bytes info)
{
	bool is_64bit = bytes_take_number(&info, sizeof(u32)) == UINT32_MAX;

	bytes_take(&info, is_64bit ? sizeof(u64) : 0);
	return bytes_take_number(&info, sizeof(u16)) == 5 &&
	       bytes_take_number(&info, 1) == DW_UT_split_type;
}

struct dwarf_parts dwarf_file_read(struct dwarf_file *file, const char *path, struct binary *owner)
{
	struct dwarf_parts parts = {};

	if (file->team)
		parallel_end(file->team, true);
	else if (file->unpacked_size)
		parallel_for(file->sections.count, unpack_section, file);
	file->team = NULL;
	array_for_each(section, &file->sections) {
		struct bytes *part = &parts.of[section->part];

		if (section->lacks_memory)
			owner->lacks_memory = true;
		else if (section->problem)
			binary_note_problem(owner, "section .debug_%s of %s %s; get another copy",
					    part_names[section->part], path, section->problem);
		else if (!part->size || (section->part == PART_INFO && is_type_unit(*part)))
			*part = section->unpacked ?
					(struct bytes){ section->unpacked, section->size } :
					section->stored;
	}
	return parts;
}

void dwarf_file_destroy(struct dwarf_file *file)
{
	if (!file)
		return;
	if (file->team)
		parallel_end(file->team, false);
	array_for_each(section, &file->sections)
		free(section->unpacked);
	free(file->sections.items);
	free(file);
}

/* Section 1 has the names, and a section for each part follows it. */
struct view {
	Elf64_Ehdr header;
	Elf64_Shdr unused, names_header, headers[NR_PARTS];
	char names[1 + NR_PARTS][sizeof(".debug_str_offsets.dwo")]; /* the first is empty */
};

#define FIRST_PART_SECTION 2

static struct view *make_view(bool is_split)
{
	struct view *view = xzalloc(sizeof(*view));

	view->header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_machine = EM_X86_64,
		.e_version = EV_CURRENT,
		.e_shoff = offsetof(struct view, unused),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = FIRST_PART_SECTION + PART_CU_INDEX,
		.e_shstrndx = 1,
	};
	view->names_header = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
					   .sh_offset = offsetof(struct view, names),
					   .sh_size = sizeof(view->names) };
	for (size_t part = 0; part < NR_PARTS; part++) {
		char *name = view->names[1 + part];

		snprintf(name, sizeof(view->names[0]), ".debug_%s%s", part_names[part],
			 is_split ? ".dwo" : "");
		view->headers[part] = (Elf64_Shdr){ name - view->names[0], SHT_PROGBITS };
	}
	return view;
}

Dwarf *dwarf_view_open(const struct dwarf_parts *parts, bool is_split)
{
	static const u8 no_lines[4];
	Elf *elf = must(elf_memory((char *)make_view(is_split), sizeof(struct view)));
	Dwarf *dwarf;

	for (size_t part = 0; part < PART_CU_INDEX; part++) {
		Elf_Data *data =
			must(elf_getdata(elf_getscn(elf, FIRST_PART_SECTION + part), NULL));
		struct bytes contents = parts->of[part];

		/* libdw refuses a file with neither units nor lines, such as dwz's of strings alone. */
		if (part == PART_LINE && !contents.size)
			contents = BYTES_OF(no_lines);
		data->d_buf = (void *)contents.data;
		data->d_size = contents.size;
	}
	dwarf = must(dwarf_begin_elf(elf, DWARF_C_READ, NULL));
	dwarf_new_oom_handler(dwarf, out_of_memory);
	return dwarf;
}

void dwarf_view_close(Dwarf *dwarf)
{
	Elf *elf = dwarf_getelf(dwarf);
	void *view = elf_rawfile(elf, NULL);

	dwarf_end(dwarf);
	elf_end(elf);
	free(view);
}
