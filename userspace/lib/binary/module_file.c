// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwfl.h>

#include "binary/module_file.h"

struct module_file {
	Dwfl *dwfl;
	Dwfl_Module *module;
	const char *path;
	Elf *elf; /* as it is in the file, with each section at 0 */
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
	file->elf = binary->elf;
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

/* A name that the file or the running module has. */
struct named {
	const char *name;
	const struct symbol *running; /* or NULL, if it is the file's @entry */
	GElf_Sym entry;
};

struct names {
	ARRAY(struct named) all;
};

static int compare_names(const void *a, const void *b)
{
	const struct named *one = a, *other = b;

	return strcmp(one->name, other->name) ?: !!one->running - !!other->running;
}

static void add_own_names(struct names *names, Elf *elf, size_t nr_sections)
{
	GElf_Shdr header;
	GElf_Sym entry;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
			continue;
		for (int i = 1; gelf_getsym(elf_getdata(section, NULL), i, &entry); i++) {
			const char *name = elf_strptr(elf, header.sh_link, entry.st_name);

			if (name && entry.st_shndx && entry.st_shndx < nr_sections)
				*array_push(&names->all) = (struct named){ name, NULL, entry };
		}
	}
}

/* Are @first and the next the file's and the kernel's only symbols of one name? */
static bool is_pair(const struct names *names, const struct named *first)
{
	const struct named *end = names->all.items + names->all.count;

	return first + 1 < end && !first->running && first[1].running &&
	       !strcmp(first->name, first[1].name) &&
	       (first == names->all.items || strcmp(first[-1].name, first->name) != 0) &&
	       (first + 2 == end || strcmp(first[2].name, first->name) != 0);
}

u64 *module_file_place(const struct module_file *file, const struct symbols *running)
{
	bool is_placed = false, agrees = true;
	struct names names = {};
	size_t count = 0;
	u64 *starts;

	elf_getshdrnum(file->elf, &count);
	starts = xzalloc(count * sizeof(*starts));
	add_own_names(&names, file->elf, count);
	array_for_each(symbol, &running->table)
		if (symbol->module && is_named(file->path, symbol->module))
			*array_push(&names.all) = (struct named){ symbol->name, symbol };
	array_sort(&names.all, compare_names);
	array_for_each(own, &names.all) {
		const struct symbol *symbol = is_pair(&names, own) ? own[1].running : NULL;
		u64 *start = &starts[own->entry.st_shndx];

		if (!symbol)
			continue;
		agrees &= !*start || *start == symbol->start - own->entry.st_value;
		*start = symbol->start - own->entry.st_value;
		is_placed = true;
	}
	free(names.all.items);
	if (is_placed && agrees)
		return starts;
	free(starts);
	return NULL;
}
