// SPDX-License-Identifier: GPL-2.0
/* Choosing the DWARF, or the extract's table, that has the source lines of an address. */
#include "binary/debuginfo.h"
#include "binary/elfsymbols.h"
#include "binary/locate.h"
#include "binary/module_file.h"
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

/* The same for an address in a module whose file the user gave.  Returns that, or NULL. */
static struct binary *find_in_module(struct binaries *binaries, const struct symbols *running,
				     u64 *address)
{
	const struct symbol *symbol = symbols_find(running, *address);
	u64 start;

	for (size_t i = 0; symbol && symbol->module && i < binaries->given.count; i++) {
		struct module_file *file = binary_module_file(binaries->given.items[i]);

		if (file && module_file_find(file, symbol, &start)) {
			*address += start - symbol->start;
			return binaries->given.items[i];
		}
	}
	return NULL;
}

struct binary *lines_binary(struct recording *recording, const struct function *function,
			    u64 *address)
{
	struct binaries *binaries = &recording->binaries;
	struct binary *binary = function->binary;

	if (!binary && find_in_vmlinux(binaries, &recording->kernel_symbols, address))
		return binaries->vmlinux;
	if (!binary)
		return find_in_module(binaries, &recording->kernel_symbols, address);
	if (!binary->elf ||
	    !elf_address_of(binary->elf, function->offset + *address - function->start, address))
		return NULL;
	return binary;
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
	struct source_line known = {};
	struct binary *binary;

	if (find_known(&recording->binaries, function, address, &known, 1))
		return (struct source_line){ NULL, known.file, known.line };
	binary = lines_binary(recording, function, &address);
	return binary ? binary_source_line(&recording->binaries, binary, address) : known;
}

size_t lines_find(struct recording *recording, const struct function *function, u64 address,
		  struct source_line lines[MAX_INLINED])
{
	size_t count = find_known(&recording->binaries, function, address, lines, MAX_INLINED);
	struct binary *binary;

	if (count)
		return count;
	binary = lines_binary(recording, function, &address);
	if (binary)
		return binary_source_lines(&recording->binaries, binary, address, lines);
	lines[0] = (struct source_line){};
	return 1;
}
