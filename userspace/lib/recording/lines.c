// SPDX-License-Identifier: GPL-2.0
/* Source lines and inlined functions, from DWARF. */
#include <dwarf.h>

#include "binary/debuginfo.h"
#include "binary/elfsymbols.h"
#include "binary/locate.h"
#include "recording/lines.h"

/*
 * Turn an @address in the running kernel into the one that vmlinux was linked with, by
 * undoing KASLR.  Returns false if there is no vmlinux, or the address is not in it.
 */
static bool find_in_vmlinux(struct binaries *binaries, const struct symbols *running, u64 *address)
{
	const struct symbol *symbol = symbols_find(running, *address);
	u64 start = 0, offset = 0, linked;

	if (!binaries->vmlinux || !symbol || symbol->module)
		return false;
	if (!binaries->kernel_bias_known) {
		array_for_each(known, &running->table)
			if (!strcmp(known->name, "schedule"))
				start = known->start;
		array_for_each(known, &binary_symbols(binaries, binaries->vmlinux)->table)
			if (!strcmp(known->name, "schedule"))
				offset = known->start;
		if (!start || !elf_address_of(binaries->vmlinux->elf, offset, &linked)) {
			binaries->vmlinux = NULL;
			return false;
		}
		binaries->kernel_bias = start - linked;
		binaries->kernel_bias_known = true;
	}
	*address -= binaries->kernel_bias;
	return true;
}

/* Returns the DWARF that describes @address, or NULL, and turns @address into a linked one. */
static Dwarf *find_dwarf(struct recording *recording, const struct function *function, u64 *address)
{
	struct binaries *binaries = &recording->binaries;
	struct binary *binary = function->binary;

	if (!binary && find_in_vmlinux(binaries, &recording->kernel_symbols, address))
		return binary_dwarf(binaries->vmlinux);
	if (!binary || !binary->elf ||
	    !elf_address_of(binary->elf, function->offset + *address - function->start, address))
		return NULL;
	return binary_dwarf(binary);
}

/* Fill @unit with the compilation unit that covers @address.  Returns @unit, or NULL. */
static Dwarf_Die *find_unit(Dwarf *dwarf, u64 address, Dwarf_Die *unit)
{
	Dwarf_CU *next = NULL;

	if (!dwarf || dwarf_addrdie(dwarf, address, unit))
		return dwarf ? unit : NULL;
	/* clang writes no .debug_aranges, which dwarf_addrdie() needs. */
	while (!dwarf_get_units(dwarf, next, &next, NULL, NULL, unit, NULL))
		if (dwarf_haspc(unit, address) > 0)
			return unit;
	return NULL;
}

static struct source_line find_line(Dwarf_Die *unit, u64 address)
{
	Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address) : NULL;
	struct source_line found = {};

	if (line && !dwarf_lineno(line, &found.line))
		found.file = dwarf_linesrc(line, NULL, NULL);
	return found;
}

/* Look @address up in the lines that an extract brought.  Returns how many, up to @max_lines. */
static size_t find_known(const struct binaries *binaries, const struct function *function,
			 u64 address, struct source_line *lines, size_t max_lines)
{
	u64 offset = function->offset + address - function->start;
	const struct known_line *known = binaries->lines.items;
	size_t low = 0, high = binaries->lines.count, count = 0;

	if (binaries->observer)
		binaries->observer->line(binaries->observer, function, address);
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (known[middle].offset < offset)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < binaries->lines.count && known[low].offset == offset && count < max_lines;
	     low++)
		if (known[low].binary == function->binary)
			lines[count++] = (struct source_line){ known[low].function, known[low].file,
							       known[low].line };
	return count;
}

struct source_line lines_find_one(struct recording *recording, const struct function *function,
				  u64 address)
{
	struct source_line known;
	Dwarf *dwarf;
	Dwarf_Die die, *unit;

	if (find_known(&recording->binaries, function, address, &known, 1))
		return (struct source_line){ NULL, known.file, known.line };
	dwarf = find_dwarf(recording, function, &address);
	unit = find_unit(dwarf, address, &die);
	return find_line(unit, address);
}

static const char *name_of(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute)) ?:
		       dwarf_diename(die)						   ?:
											     "?";
}

static struct source_line find_caller(Dwarf_Die *unit, Dwarf_Die *inlined)
{
	struct source_line caller = { .line = (int)debuginfo_number(inlined, DW_AT_call_line) };
	Dwarf_Files *files;

	if (!dwarf_getsrcfiles(unit, &files, NULL))
		caller.file = dwarf_filesrc(files, debuginfo_number(inlined, DW_AT_call_file), NULL,
					    NULL);
	return caller;
}

size_t lines_find(struct recording *recording, const struct function *function, u64 address,
		  struct source_line lines[MAX_INLINED])
{
	size_t count = find_known(&recording->binaries, function, address, lines, MAX_INLINED);
	Dwarf *dwarf;
	Dwarf_Die die, *unit, *scopes = NULL, *parents = NULL;
	int depth = 0;

	if (count)
		return count;
	count = 1;
	dwarf = find_dwarf(recording, function, &address);
	unit = find_unit(dwarf, address, &die);
	lines[0] = find_line(unit, address);
	/* dwarf_getscopes() follows an inlined function to its definition, not to its callers. */
	if (unit && dwarf_getscopes(unit, address, &scopes) > 0)
		depth = dwarf_getscopes_die(scopes, &parents);
	for (int i = 0; i < depth && count < MAX_INLINED; i++) {
		if (dwarf_tag(&parents[i]) != DW_TAG_inlined_subroutine)
			continue;
		lines[count - 1].function = name_of(&parents[i]);
		lines[count++] = find_caller(unit, &parents[i]);
	}
	free(scopes);
	free(parents);
	return count;
}
