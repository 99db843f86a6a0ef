// SPDX-License-Identifier: GPL-2.0
/* Reading a kernel's symbols from /proc/kallsyms or System.map. */
#include <ctype.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/message.h"
#include "binary/symbol_list.h"

#define BLANKS " \t\r\n"

/* A line is "ADDRESS TYPE NAME", with "[MODULE]" after it for a module's symbol. */
static void parse_line(struct symbols *symbols, char *line, bool with_modules)
{
	char *rest = skip_byte_order_mark(line);
	const char *last = symbols->table.count ?
				   symbols->table.items[symbols->table.count - 1].module :
				   NULL;
	u64 address = strtoull(rest, &rest, 16);
	char *type, *name, *module;

	if (!address || !isspace((u8)*rest))
		return;
	type = strtok_r(rest, BLANKS, &rest);
	name = strtok_r(NULL, BLANKS, &rest);
	module = strtok_r(NULL, BLANKS "[]", &rest);
	if (!type || !name || type[1] || is_mapping_symbol(name) || (module && !with_modules))
		return;
	if (module && (!last || strcmp(last, module) != 0))
		last = symbols_module(symbols, module);
	symbols_add(symbols, address, *type, name)->module = module ? last : NULL;
}

void symbol_list_parse(struct symbols *symbols, FILE *file, bool with_modules)
{
	char *line = NULL;
	size_t size = 0;

	while (getline(&line, &size, file) > 0)
		parse_line(symbols, line, with_modules);
	free(line);
}

u64 symbols_address(struct symbols *symbols, const char *name)
{
	const struct symbol *table = symbols->table.items;
	size_t count = symbols->table.count;
	u8 digest = name_digest(name);

	for (size_t i = symbols->digests.count; i < count; i++)
		*array_extend(&symbols->digests) = name_digest(table[i].name);
	for (size_t i = 0; i < count; i++) {
		const u8 *found = memchr(symbols->digests.items + i, digest, count - i);

		if (!found)
			break;
		i = found - symbols->digests.items;
		if (!strcmp(table[i].name, name))
			return table[i].start;
	}
	return 0;
}

bool symbols_relocate(struct symbols *symbols, u64 code)
{
	u64 linked = symbols_address(symbols, "_stext");

	/* A value that is no kernel address is a per-CPU offset or a constant, and does not move. */
	array_for_each(symbol, &symbols->table)
		if (linked && is_kernel_address(symbol->start))
			symbol->start += code - linked;
	return linked;
}

bool symbol_list_load(struct symbols *symbols, const char *path, u64 code)
{
	FILE *file = fopen(path, "re");

	if (!file) {
		complain("%s: %m; check its name and permissions", path);
		return false;
	}
	file_note_input(path, fileno(file));
	symbol_list_parse(symbols, file, false);
	fclose(file);
	if (symbols_relocate(symbols, code))
		return true;
	complain(
		"%s: it gives no address for _stext; give System.map, or /proc/kallsyms as root reads it",
		path);
	return false;
}
