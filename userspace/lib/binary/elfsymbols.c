// SPDX-License-Identifier: GPL-2.0
/* A binary's functions, from its symbol tables and its PLT. */
#include <elfutils/libdwfl.h>
#include <errno.h>

#include "base/file.h"
#include "binary/elfsymbols.h"

/* A symbol that may name a function.  Several can share an address. */
struct candidate {
	u64 address;
	u64 size;
	const char *name;
	bool local;
};

/* Find the executable segment that holds @place: an address if @is_address, else an offset. */
static bool find_segment(Elf *elf, u64 place, bool is_address, GElf_Phdr *segment)
{
	for (int i = 0; gelf_getphdr(elf, i, segment); i++)
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
		    place - (is_address ? segment->p_vaddr : segment->p_offset) < segment->p_filesz)
			return true;
	return false;
}

u64 elf_first_address(Elf *elf)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			return segment.p_vaddr & -max_u64(segment.p_align, 1);
	return 0;
}

bool elf_address_of(Elf *elf, u64 offset, u64 *address)
{
	GElf_Phdr segment;

	if (!find_segment(elf, offset, false, &segment))
		return false;
	*address = segment.p_vaddr + offset - segment.p_offset;
	return true;
}

static void add_function(Elf *elf, const struct candidate *function, struct symbols *symbols)
{
	struct symbol *symbol;
	GElf_Phdr segment;
	u64 offset;

	if (!find_segment(elf, function->address, true, &segment))
		return;
	offset = segment.p_offset + function->address - segment.p_vaddr;
	symbol = symbols_add(symbols, offset, function->local ? 't' : 'T', function->name);
	symbol->end = function->size ? offset + function->size :
				       segment.p_offset + segment.p_filesz;
	/* Drop the version from a name like "write@@GLIBC_2.2.5". */
	symbol->name[1 + strcspn(symbol->name + 1, "@")] = '\0';
}

/* A word of the GOT, and the function whose address the dynamic linker puts there. */
struct got_slot {
	u64 address;
	const char *name;
};

struct got_slots {
	ARRAY(struct got_slot) all;
};

static int compare_slots(const void *a, const void *b)
{
	const struct got_slot *first = a, *second = b;

	return compare_u64(first->address, second->address);
}

static void read_slots(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, struct got_slots *slots)
{
	Elf_Scn *table = elf_getscn(elf, header->sh_link);
	Elf_Data *data = elf_getdata(section, NULL), *names = elf_getdata(table, NULL);
	GElf_Shdr table_header;
	GElf_Rela relocation;
	GElf_Sym symbol;

	if (!gelf_getshdr(table, &table_header))
		return;
	for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
		int index = (int)GELF_R_SYM(relocation.r_info);

		if (index && gelf_getsym(names, index, &symbol))
			*array_push(&slots->all) = (struct got_slot){
				relocation.r_offset,
				elf_strptr(elf, table_header.sh_link, symbol.st_name),
			};
	}
}

/* Name a 64-bit PLT stub by the GOT slot in its "jmp *slot(%rip)".  Returns NULL if unknown. */
static const char *name_stub(const struct got_slots *slots, struct bytes code, u64 address)
{
	const u8 *jump = code.size ? memmem(code.data, code.size, "\xff\x25", 2) : NULL;
	const struct got_slot *slot;
	int32_t distance;

	if (!jump || !slots->all.count)
		return NULL;
	address += bytes_take(&code, jump + 2 - code.data).size + sizeof(distance);
	bytes_read(&code, &distance, sizeof(distance));
	address += distance;
	slot = bsearch(&(struct got_slot){ .address = address }, slots->all.items, slots->all.count,
		       sizeof(*slot), compare_slots);
	return slot ? slot->name : NULL;
}

static void add_stubs(const struct binary *binary, const GElf_Shdr *header,
		      const struct got_slots *slots, struct symbols *symbols)
{
	struct bytes stubs = bytes_slice(binary->contents, header->sh_offset, header->sh_size);
	u64 size = header->sh_entsize == 8 ? 8 : 16;

	for (u64 done = 0; stubs.size; done += size) {
		struct bytes stub = bytes_take(&stubs, size);
		char *name = xasprintf("%s" PLT_SUFFIX,
				       name_stub(slots, stub, header->sh_addr + done) ?: "");

		symbols_add(symbols, header->sh_offset + done, 't', name)->end = header->sh_offset +
										 done + stub.size;
		free(name);
	}
}

static void add_plt(const struct binary *binary, struct symbols *symbols)
{
	Elf_Scn *section = NULL;
	Elf *elf = binary->elf;
	struct got_slots slots = {};
	GElf_Shdr header;
	const char *name;

	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header))
		if (header.sh_type == SHT_RELA && (header.sh_flags & SHF_ALLOC))
			read_slots(elf, section, &header, &slots);
	array_sort(&slots.all, compare_slots);
	for (section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		name = elf_section_name(elf, &header);
		if (starts_with(name, ".plt") || !strcmp(name, ".iplt"))
			add_stubs(binary, &header, &slots, symbols);
	}
	free(slots.all.items);
}

/* Order the aliases of a function so that the one a programmer would have typed comes first. */
static int compare_names(const struct candidate *first, const struct candidate *second)
{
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

static int compare_candidates(const void *a, const void *b)
{
	const struct candidate *first = a, *second = b;

	if (first->address != second->address)
		return compare_u64(first->address, second->address);
	return compare_names(first, second);
}

/* libdwfl passes in silence over a table that it cannot read.  Returns how many symbols it has. */
static int load_table(struct binary *binary, Dwfl_Module *module)
{
	Elf *source = NULL;
	GElf_Addr address;
	GElf_Sym symbol;
	int count;

	errno = 0;
	count = dwfl_module_getsymtab(module);
	binary->lacks_memory |= errno == ENOMEM;
	if (binary->lacks_memory || binary->debug_elf ||
	    elf_find_section(binary->elf, ".symtab", SHT_SYMTAB, NULL) ||
	    !elf_find_section(binary->elf, ".gnu_debugdata", SHT_PROGBITS, NULL))
		return count;
	for (int i = 1; i < count && (!source || source == binary->elf); i++)
		dwfl_module_getsym_info(module, i, &symbol, &address, NULL, &source, NULL);
	if (!source || source == binary->elf)
		binary_note_problem(binary,
				    "its section .gnu_debugdata is damaged; get another copy");
	return count;
}

static void add_functions(struct binary *binary, Dwfl_Module *module)
{
	int count = load_table(binary, module);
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
	array_sort(&functions, compare_candidates);
	array_for_each(function, &functions)
		if (function == functions.items || function->address != function[-1].address)
			add_function(binary->elf, function, &binary->symbols);
	free(functions.items);
}

static int find_elf(Dwfl_Module *module UNUSED, void **data, const char *name UNUSED,
		    Dwarf_Addr base UNUSED, char **path UNUSED, Elf **elf)
{
	const struct binary *binary = *data;

	/* This takes a second reference to the same Elf, which dwfl_end() drops. */
	*elf = elf_begin(-1, ELF_C_READ, binary->elf);
	return -1;
}

static int find_debuginfo(Dwfl_Module *module UNUSED, void **data, const char *name UNUSED,
			  Dwarf_Addr base UNUSED, const char *file UNUSED, const char *link UNUSED,
			  GElf_Word sum UNUSED, char **path UNUSED)
{
	const struct binary *binary = *data;

	return binary->debug_path ? file_open_regular(binary->debug_path) : -1;
}

/*
 * libdwfl chooses the best symbol table: .symtab in the file or its debug file, or else
 * .dynsym and the compressed one in .gnu_debugdata.  It finds .dynsym even with no section
 * headers.
 */
void elf_read_symbols(struct binary *binary)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = find_elf,
		.find_debuginfo = find_debuginfo,
	};
	Dwfl *session = must(dwfl_begin(&callbacks));
	Dwfl_Module *module = must(dwfl_report_module(session, binary->path,
						      elf_first_address(binary->elf), UINT64_MAX));
	void **data;

	dwfl_report_end(session, NULL, NULL);
	add_plt(binary, &binary->symbols);
	dwfl_module_info(module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
	*data = binary;
	add_functions(binary, module);
	dwfl_end(session);
	symbols_finish(&binary->symbols);
}
