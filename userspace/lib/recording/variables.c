// SPDX-License-Identifier: GPL-2.0
/* A recording has only the mappings of code.  A binary's data lies at a fixed distance from that. */
#include "binary/elfsymbols.h"
#include "recording/variables.h"

/* Search the symbol tables of @elf for a variable: by @name, or if that is NULL by *@address. */
static const char *search(Elf *elf, const char *name, u64 *address)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Sym symbol;

	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		Elf_Data *data = header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM ?
					 elf_getdata(section, NULL) :
					 NULL;

		for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
			const char *found;

			if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT ||
			    symbol.st_shndx == SHN_UNDEF || (!name && symbol.st_value != *address))
				continue;
			found = elf_strptr(elf, header.sh_link, symbol.st_name);
			if (found && (!name || !strcmp(found, name))) {
				*address = symbol.st_value;
				return found;
			}
		}
	}
	return NULL;
}

static const char *search_binary(const struct binary *binary, const char *name, u64 *address)
{
	return search(binary->elf, name, address) ?: search(binary->debug_elf, name, address);
}

u64 variable_address(const struct function *function, const char *name)
{
	u64 code, address = 0;

	if (!function->binary || !function->binary->elf ||
	    !elf_address_of(function->binary->elf, function->offset, &code) ||
	    !search_binary(function->binary, name, &address))
		return 0;
	return address + function->start - code;
}

/* Find the segment of @mapping's binary that holds *@address, and make that a link-time one. */
static bool find_segment(const struct mapping *mapping, u64 *address, GElf_Phdr *segment)
{
	Elf *elf = mapping->time == TIME_FINAL && mapping->binary ? mapping->binary->elf : NULL;
	u64 code, linked;

	/* A segment need not start with its first page, but it does reach into its last. */
	if (!elf ||
	    (!elf_address_of(elf, mapping->offset + mapping->end - mapping->start - PAGE_BYTES,
			     &code)))
		return false;
	linked = *address - (mapping->end - PAGE_BYTES - code);
	for (int i = 0; gelf_getphdr(elf, i, segment); i++) {
		if (segment->p_type == PT_LOAD && linked - segment->p_vaddr < segment->p_memsz) {
			*address = linked;
			return true;
		}
	}
	return false;
}

const char *variable_name(const struct space *space, u64 address)
{
	GElf_Phdr segment;

	array_for_each(mapping, &space->mappings)
		if (find_segment(mapping, &address, &segment))
			return search_binary(mapping->binary, NULL, &address);
	return NULL;
}

size_t variable_read(const struct recording *recording, const struct space *space, u64 address,
		     void *buffer, size_t size)
{
	struct memory *memory = recording_raw_memory(recording);
	size_t found = memory ? memory->read(memory, address, buffer, size) : 0;
	GElf_Phdr segment;

	if (found)
		return found;
	array_for_each(mapping, &space->mappings) {
		struct bytes data;

		if (!find_segment(mapping, &address, &segment))
			continue;
		data = bytes_slice(mapping->binary->contents, segment.p_offset,
				   segment.p_flags & PF_W ? 0 : segment.p_filesz);
		data = bytes_slice(data, address - segment.p_vaddr, size);
		bytes_read(&data, buffer, found = data.size);
		break;
	}
	return found;
}
