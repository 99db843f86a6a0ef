// SPDX-License-Identifier: GPL-2.0
/*
 * libdw reads no .dwp file before elfutils 0.191, and opens a .dwo file only where it was built,
 * and only if it can unpack it.  So the files are found here, and each unit is shown to libdw as a
 * file of its own, together with its share of the skeleton's addresses and ranges.
 */
#include <dwarf.h>

#include "binary/debug_file.h"
#include "binary/debuginfo.h"
#include "binary/search_path.h"
#include "binary/split_dwarf.h"

/* The index of a .dwp file is GNU's version 2, or DWARF's 5. */
#define GNU_INDEX_VERSION 2

struct split_file {
	Elf *elf;
	struct dwarf_file *sections;
	struct dwarf_parts parts;
};

struct split_search {
	struct attempt attempt;
	struct split_units *units;
	struct binaries *binaries;
	struct binary *binary;
	u64 id;
	struct bytes addresses, ranges; /* the unit's share of the skeleton's sections */
	struct split_unit *unit;
};

static u64 number_at(struct bytes table, u64 index, size_t size)
{
	table = bytes_slice(table, index * size, size);
	return bytes_take_number(&table, size);
}

/* Returns NR_PARTS for a column that is not needed. */
static enum dwarf_part part_of_column(u64 version, u64 column)
{
	switch (column) {
	case DW_SECT_INFO:
		return PART_INFO;
	case DW_SECT_ABBREV:
		return PART_ABBREV;
	case DW_SECT_STR_OFFSETS:
		return PART_STR_OFFSETS;
	case DW_SECT_RNGLISTS:
		return version == GNU_INDEX_VERSION ? NR_PARTS : PART_RNGLISTS;
	default:
		return NR_PARTS;
	}
}

/* Narrow the @parts of a .dwp file to those of the unit @id.  See DWARF 5, section 7.3.5. */
static bool pick_from_package(struct dwarf_parts *parts, u64 id)
{
	struct bytes index = parts->of[PART_CU_INDEX];
	u64 version = bytes_take_number(&index, sizeof(u32)), row = 0;
	u64 nr_columns = bytes_take_number(&index, sizeof(u32));
	u64 nr_rows = bytes_take_number(&index, sizeof(u32));
	u64 nr_slots = bytes_take_number(&index, sizeof(u32));
	struct bytes ids = bytes_take(&index, nr_slots * sizeof(u64));
	struct bytes rows = bytes_take(&index, nr_slots * sizeof(u32));
	struct bytes columns = bytes_take(&index, nr_columns * sizeof(u32));
	struct bytes offsets = bytes_take(&index, nr_rows * columns.size), sizes = index;

	for (u64 slot = 0; !row && slot < ids.size / sizeof(u64); slot++)
		if (number_at(ids, slot, sizeof(u64)) == id)
			row = number_at(rows, slot, sizeof(u32));
	for (u64 i = 0; row && i < columns.size / sizeof(u32); i++) {
		enum dwarf_part part = part_of_column(version, number_at(columns, i, sizeof(u32)));
		u64 cell = (row - 1) * nr_columns + i;

		if (part != NR_PARTS)
			parts->of[part] = bytes_slice(parts->of[part],
						      number_at(offsets, cell, sizeof(u32)),
						      number_at(sizes, cell, sizeof(u32)));
	}
	return row;
}

/* Open the wanted unit, if @file has it. */
static bool open_unit(const struct split_search *search, const struct split_file *file)
{
	struct split_unit *unit = search->unit;
	struct dwarf_parts parts = file->parts;
	Dwarf_CU *next = NULL;
	u8 type;
	u64 id;

	if (parts.of[PART_CU_INDEX].size && !pick_from_package(&parts, search->id))
		return false;
	parts.of[PART_ADDR] = search->addresses;
	parts.of[PART_RANGES] = search->ranges;
	unit->dwarf = dwarf_view_open(&parts, true);
	while (!dwarf_get_units(unit->dwarf, next, &next, NULL, &type, &unit->die, NULL))
		if (type == DW_UT_split_compile &&
		    !dwarf_cu_info(next, NULL, NULL, NULL, NULL, &id, NULL, NULL) &&
		    id == search->id)
			return true;
	dwarf_view_close(unit->dwarf);
	unit->dwarf = NULL;
	return false;
}

static bool try_split_file(void *context, const char *path)
{
	struct split_search *search = context;
	struct attempt *attempt = &search->attempt;
	struct split_file file;

	if (!attempt_open(attempt, path))
		return false;
	file = (struct split_file){ attempt->elf, dwarf_file_create(attempt->elf, true) };
	file.parts = dwarf_file_read(file.sections, path, search->binary);
	if (!open_unit(search, &file)) {
		dwarf_file_destroy(file.sections);
		return debug_file_refuse(search->binaries, attempt);
	}
	attempt_accept(attempt);
	free(attempt->path);
	*array_push(&search->units->files) = xmemdup(&file, sizeof(file));
	return true;
}

static bool try_name(struct split_search *search, const char *name)
{
	return search_path_find_part(search->binaries, search->binary, &(struct build_id){}, name,
				     try_split_file, search);
}

static bool try_package_of(struct split_search *search, const char *owner)
{
	char *name = owner ? xasprintf("%s.dwp", owner) : NULL;
	bool found = name && try_name(search, name);

	free(name);
	return found;
}

/* A .dwp file has the name of its binary, or of the debug file, or of what a link to one leads to. */
static bool try_packages(struct split_search *search)
{
	const struct binary *binary = search->binary;
	char *real;
	bool found;

	array_for_each(file, &search->units->files)
		if ((*file)->parts.of[PART_CU_INDEX].size && open_unit(search, *file))
			return true;
	real = binary->found_path ? realpath(binary->found_path, NULL) : NULL;
	found = try_package_of(search, binary->found_path) || try_package_of(search, real) ||
		try_package_of(search, binary->path) || try_package_of(search, binary->debug_path);
	free(real);
	return found;
}

static void search_for_unit(struct split_search *search, Dwarf_Die *skeleton)
{
	int attribute = dwarf_hasattr(skeleton, DW_AT_dwo_name) ? DW_AT_dwo_name :
								  DW_AT_GNU_dwo_name;
	const char *name = debuginfo_text(skeleton, attribute) ?: "?";
	const char *directory = debuginfo_text(skeleton, DW_AT_comp_dir);
	char *built = directory && *name != '/' ? xasprintf("%s/%s", directory, name) :
						  xstrdup(name);

	if (!try_packages(search) && !try_name(search, built) && !try_name(search, name))
		debug_file_note_missing(search->binary, built, &search->attempt);
	free(search->attempt.refused);
	free(built);
}

static u64 address_base(Dwarf_Die *skeleton)
{
	return debuginfo_number(skeleton, DW_AT_addr_base) ?:
		       debuginfo_number(skeleton, DW_AT_GNU_addr_base);
}

/*
 * Copy the unit's share of .debug_addr, which ends where the next unit's begins.  The unit's ranges
 * may be relative to the skeleton's lowest address, which libdw cannot know here and takes for 0.
 * So every address is made relative to that too.
 */
static struct bytes copy_addresses(struct split_unit *unit, Dwarf_Die *skeleton, struct bytes all,
				   u8 address_size)
{
	u64 start = address_base(skeleton), end = all.size;
	struct bytes share;
	Dwarf_CU *next;
	Dwarf_Die die;

	if (!dwarf_get_units(dwarf_cu_getdwarf(skeleton->cu), skeleton->cu, &next, NULL, NULL, &die,
			     NULL) &&
	    address_base(&die) > start)
		end = address_base(&die);
	share = bytes_slice(all, start, end - start);
	dwarf_lowpc(skeleton, &unit->base);
	unit->addresses = xzalloc(share.size);
	for (u64 i = 0; i < share.size / address_size; i++) {
		u64 address = number_at(share, i, address_size) - unit->base;

		memcpy(unit->addresses + i * address_size, &address, address_size);
	}
	return (struct bytes){ unit->addresses, share.size };
}

struct split_unit *split_units_find(struct split_units *units, struct binaries *binaries,
				    struct binary *binary, const struct dwarf_parts *parts,
				    Dwarf_Die *skeleton)
{
	struct split_search search = { {}, units, binaries, binary };
	u8 address_size;

	dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &search.id, &address_size, NULL);
	search.unit = table_get(&units->by_id, search.id);
	if (!search.unit) {
		search.unit = xzalloc(sizeof(*search.unit));
		table_put(&units->by_id, search.id, search.unit);
		search.addresses = copy_addresses(search.unit, skeleton, parts->of[PART_ADDR],
						  address_size);
		search.ranges = bytes_slice(parts->of[PART_RANGES],
					    debuginfo_number(skeleton, DW_AT_GNU_ranges_base),
					    SIZE_MAX);
		search_for_unit(&search, skeleton);
	}
	return search.unit->dwarf ? search.unit : NULL;
}

static void destroy_unit(void *data)
{
	struct split_unit *unit = data;

	dwarf_view_close(unit->dwarf);
	free(unit->addresses);
	free(unit);
}

void split_units_release(struct split_units *units)
{
	table_release(&units->by_id, destroy_unit);
	array_for_each(file, &units->files) {
		dwarf_file_destroy((*file)->sections);
		elf_end((*file)->elf);
		free(*file);
	}
	free(units->files.items);
}
