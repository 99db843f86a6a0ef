// SPDX-License-Identifier: GPL-2.0
/* Reading symbols, types and the build-id from a vmlinux. */
#include <gelf.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "binary/debuginfo.h"
#include "binary/locate.h"
#include "binary/symbol_list.h"
#include "read/kernel/vmlinux.h"

/* The caller closes @fd, after elf_end(). */
static Elf *open_elf(const char *path, int *fd)
{
	elf_version(EV_CURRENT);
	*fd = file_open_regular(path);
	return elf_begin(*fd, ELF_C_READ_MMAP, NULL);
}

static void add_symbol(Elf *elf, size_t names, const GElf_Sym *symbol, struct symbols *symbols)
{
	const char *name = elf_strptr(elf, names, symbol->st_name);
	const char *letters = GELF_ST_BIND(symbol->st_info) == STB_LOCAL ? "dt" : "DT";
	GElf_Shdr section;

	if (name && *name && !is_mapping_symbol(name) &&
	    GELF_ST_TYPE(symbol->st_info) <= STT_FUNC && symbol->st_shndx &&
	    gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section))
		symbols_add(symbols, symbol->st_value,
			    letters[!!(section.sh_flags & SHF_EXECINSTR)], name);
}

bool vmlinux_read_symbols(const char *path, struct symbols *symbols, u64 code)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Sym symbol;
	int fd;
	Elf *elf = open_elf(path, &fd);

	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		Elf_Data *table = header.sh_type == SHT_SYMTAB ? elf_getdata(section, NULL) : NULL;

		for (int i = 0; gelf_getsym(table, i, &symbol); i++)
			add_symbol(elf, header.sh_link, &symbol, symbols);
	}
	elf_end(elf);
	close(fd);
	return symbols_relocate(symbols, code);
}

bool vmlinux_id_differs(const char *path, struct build_id id)
{
	int fd;
	Elf *elf = open_elf(path, &fd);
	struct build_id own = build_id_of_elf(elf);

	elf_end(elf);
	close(fd);
	return own.size && id.size && !build_id_matches(&own, &id);
}

struct types *vmlinux_read_types(struct binaries *binaries, const char *path)
{
	struct binary *vmlinux = binaries->vmlinux;
	struct types *types;
	Dwarf *dwarf;

	if (access(path, R_OK)) {
		complain("%s: %m; check its name and permissions", path);
		return NULL;
	}
	types = types_from_btf_file(path);
	if (!types && vmlinux) {
		binary_symbols(binaries, vmlinux);
		dwarf = binary_dwarf(binaries, vmlinux);
		if (vmlinux->lacks_memory)
			out_of_memory();
		if (vmlinux->debug_problem) {
			complain("%s: its DWARF cannot be used: %s", path, vmlinux->debug_problem);
			return NULL;
		}
		types = types_from_dwarf(dwarf);
	}
	if (!types)
		complain(
			"%s: it has neither BTF nor DWARF; give the vmlinux of the kernel's debuginfo package",
			path);
	return types;
}
