// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwfl.h>

#include "binary/module_file.h"

struct module_file {
	Dwfl *dwfl;
	Dwfl_Module *module;
	const char *path;
};

static int find_no_debuginfo(Dwfl_Module *module UNUSED, void **data UNUSED,
			     const char *name UNUSED, Dwarf_Addr base UNUSED,
			     const char *file UNUSED, const char *link UNUSED, GElf_Word crc UNUSED,
			     char **found UNUSED)
{
	return -1;
}

struct module_file *module_file_open(const struct binary *binary)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_no_debuginfo,
						  .section_address = dwfl_offline_section_address };
	struct module_file *file;
	GElf_Ehdr header;

	if (!binary->found_path || !gelf_getehdr(binary->elf, &header) || header.e_type != ET_REL)
		return NULL;
	file = xzalloc(sizeof(*file));
	file->path = binary->path;
	file->dwfl = must(dwfl_begin(&callbacks));
	file->module = dwfl_report_offline(file->dwfl, "", binary->found_path, -1);
	dwfl_report_end(file->dwfl, NULL, NULL);
	return file;
}

void module_file_close(struct module_file *file)
{
	if (file)
		dwfl_end(file->dwfl);
	free(file);
}

Dwarf *module_file_dwarf(struct module_file *file)
{
	Dwarf_Addr bias;

	return dwfl_module_getdwarf(file->module, &bias);
}

/* The kernel names a module after its file, with '_' for each '-'. */
static bool is_named(const char *path, const char *module)
{
	const char *name = basename(path);

	for (; *module && *module == (*name == '-' ? '_' : *name); module++)
		name++;
	return !*module && *name == '.';
}

bool module_file_find(struct module_file *file, const struct symbol *symbol, u64 *address)
{
	int count = is_named(file->path, symbol->module) ? dwfl_module_getsymtab(file->module) : 0;
	size_t matches = 0;

	for (int i = 1; i < count; i++) {
		GElf_Addr start;
		GElf_Sym entry;
		const char *name = dwfl_module_getsym_info(file->module, i, &entry, &start, NULL,
							   NULL, NULL);

		if (name && !strcmp(name, symbol->name) &&
		    entry.st_size == symbol->end - symbol->start) {
			*address = start;
			matches++;
		}
	}
	return matches == 1;
}
