// SPDX-License-Identifier: GPL-2.0
/* A binary's functions.  libdw finds them, also in a separate debug file. */
#include <elfutils/libdwfl.h>
#include <unistd.h>

#include "image/elfsymbols.h"

struct candidate {
	u64 address;
	u64 size;
	const char *name;
	bool local;
};

/* The offset of @address, and how much of its segment follows; else false. */
static bool find_offset(Elf *elf, u64 address, u64 *offset, u64 *rest)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		u64 into = address - segment.p_vaddr;

		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
		    into < segment.p_filesz) {
			*offset = segment.p_offset + into;
			*rest = segment.p_filesz - into;
			return true;
		}
	}
	return false;
}

static void add_function(Elf *elf, const struct candidate *function, struct symbols *symbols)
{
	struct symbol *symbol;
	u64 offset, rest;

	if (!find_offset(elf, function->address, &offset, &rest))
		return;
	symbol = symbols_add(symbols, offset, function->local ? 't' : 'T', function->name);
	symbol->end = offset + (function->size ? function->size : rest);
	/* "write@@GLIBC_2.2.5" */
	symbol->name[1 + strcspn(symbol->name + 1, "@")] = '\0';
}

static void add_stubs(Elf *elf, struct symbols *symbols)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	const char *name;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return;
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		name = elf_strptr(elf, names, header.sh_name);
		if (name && (starts_with(name, ".plt") || !strcmp(name, ".iplt")))
			symbols_add(symbols, header.sh_offset, 't', PLT_SYMBOL)->end =
				header.sh_offset + header.sh_size;
	}
}

/* Of a function's several names, the one that a programmer would have typed. */
static int compare_names(const void *a, const void *b)
{
	const struct candidate *first = a, *second = b;
	const u64 keys[][2] = {
		{ !first->size, !second->size },
		{ strspn(first->name, "_"), strspn(second->name, "_") },
		{ first->local, second->local },
		{ strcspn(first->name, "@"), strcspn(second->name, "@") },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (keys[i][0] != keys[i][1])
			return compare_u64(keys[i][0], keys[i][1]);
	return strcmp(first->name, second->name);
}

static void add_functions(Elf *elf, Dwfl_Module *module, struct symbols *symbols)
{
	int count = dwfl_module_getsymtab(module);
	ARRAY(struct candidate) functions = {};

	for (int i = 1; i < count; i++) {
		GElf_Word section;
		GElf_Addr address;
		GElf_Sym symbol;
		const char *name = dwfl_module_getsym_info(module, i, &symbol, &address, &section,
							   NULL, NULL);
		bool local;
		int type;

		if (!name || !*name || section == SHN_UNDEF || section == SHN_ABS)
			continue;
		local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
		type = GELF_ST_TYPE(symbol.st_info);
		/* Assembly may leave its entry points without a type. */
		if (type == STT_FUNC || type == STT_GNU_IFUNC || (type == STT_NOTYPE && !local))
			*array_push(&functions) = (struct candidate){ address, symbol.st_size, name,
								      local };
	}
	array_sort(&functions, compare_names);
	array_for_each(function, &functions)
		add_function(elf, function, symbols);
	free(functions.items);
}

void elf_read_symbols(Elf *elf, int fd, const char *path, struct symbols *symbols)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = dwfl_standard_find_debuginfo,
		.section_address = dwfl_offline_section_address,
	};
	Dwfl *session = must(dwfl_begin(&callbacks));
	Dwfl_Module *module = NULL;
	int own = dup(fd);

	add_stubs(elf, symbols);
	if (own >= 0)
		module = dwfl_report_elf(session, path, path, own, 0, true);
	dwfl_report_end(session, NULL, NULL);
	if (module)
		add_functions(elf, module, symbols);
	else if (own >= 0)
		close(own);
	dwfl_end(session);
	symbols_finish(symbols);
}
