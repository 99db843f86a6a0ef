// SPDX-License-Identifier: GPL-2.0
/* Opening a binary's DWARF, with the parts of it that are in other files. */
#include <dwarf.h>

#include "binary/debug_file.h"
#include "binary/debuginfo.h"
#include "binary/module_file.h"
#include "binary/split_dwarf.h"

struct debuginfo {
	struct dwarf_file *file;
	bool is_read;
	struct dwarf_parts parts;
	Dwarf *dwarf; /* or NULL */
	/* The file that dwz made, or NULLs */
	Elf *shared_elf;
	struct dwarf_file *shared_file;
	Dwarf *shared_dwarf;
	struct split_units split_units;
	struct module_file *module; /* or NULL */
};

static Elf *file_with_dwarf(const struct binary *binary)
{
	return binary->debug_elf ?: binary->elf;
}

static void create_debuginfo(struct binary *binary)
{
	binary->debuginfo = xzalloc(sizeof(*binary->debuginfo));
	binary->debuginfo->file = dwarf_file_create(file_with_dwarf(binary), false);
	binary->debuginfo->module = module_file_open(binary);
}

struct module_file *binary_module_file(struct binary *binary)
{
	if (!binary->debuginfo)
		create_debuginfo(binary);
	return binary->debuginfo->module;
}

void binary_prepare_dwarf(struct binary *binary)
{
	if (binary->debuginfo)
		return;
	create_debuginfo(binary);
	dwarf_file_prepare(binary->debuginfo->file);
}

static void open_shared_file(struct binaries *binaries, struct binary *binary)
{
	struct attempt found = debug_file_find_shared(binaries, binary, file_with_dwarf(binary));
	struct debuginfo *info = binary->debuginfo;
	struct dwarf_parts parts;

	if (!found.elf)
		return;
	info->shared_elf = found.elf;
	info->shared_file = dwarf_file_create(found.elf, false);
	parts = dwarf_file_read(info->shared_file, unpacked_name(&binaries->unpacked, found.path),
				binary);
	info->shared_dwarf = dwarf_view_open(&parts, false);
	dwarf_setalt(info->dwarf, info->shared_dwarf);
	free(found.path);
}

Dwarf *binary_dwarf(struct binaries *binaries, struct binary *binary)
{
	const char *path = binary->debug_path ?: binary->found_path;
	struct debuginfo *info;

	if (!binary->debuginfo)
		create_debuginfo(binary);
	info = binary->debuginfo;
	if (info->is_read)
		return info->dwarf;
	info->is_read = true;
	binary->dwarf_name = unpacked_name(&binaries->unpacked, path ?: binary->path);
	if (info->module)
		return info->dwarf = module_file_dwarf(info->module);
	info->parts = dwarf_file_read(info->file, binary->dwarf_name, binary);
	if (info->parts.of[PART_INFO].size) {
		info->dwarf = dwarf_view_open(&info->parts, false);
		open_shared_file(binaries, binary);
	}
	return info->dwarf;
}

Dwarf_Die *binary_whole_unit(struct binaries *binaries, struct binary *binary, Dwarf_Die *unit,
			     u64 *address)
{
	struct debuginfo *info = binary->debuginfo;
	struct split_unit *split;
	u8 type;

	if (dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) ||
	    type != DW_UT_skeleton)
		return unit;
	split = split_units_find(&info->split_units, binaries, binary, &info->parts, unit);
	if (!split)
		return unit;
	*address -= split->base;
	return &split->die;
}

void binary_release_dwarf(struct binary *binary)
{
	struct debuginfo *info = binary->debuginfo;

	if (!info)
		return;
	split_units_release(&info->split_units);
	if (!info->module)
		dwarf_view_close(info->dwarf);
	module_file_close(info->module);
	dwarf_view_close(info->shared_dwarf);
	dwarf_file_destroy(info->shared_file);
	dwarf_file_destroy(info->file);
	elf_end(info->shared_elf);
	free(info);
}

bool debuginfo_follow(Dwarf_Attribute *link, Dwarf_Die *target)
{
	/* libdw 0.188 follows DWARF 5's form in the wrong file.  GNU's form has the same bytes. */
	if (link && link->form == DW_FORM_ref_sup4)
		link->form = DW_FORM_GNU_ref_alt;
	return dwarf_formref_die(link, target);
}
