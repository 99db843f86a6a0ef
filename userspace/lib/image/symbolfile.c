// SPDX-License-Identifier: GPL-2.0
/* Symbols as text, in the form of /proc/kallsyms. */
#include "base/message.h"
#include "image/symbolfile.h"

#define SEPARATORS " \t\r\n"

size_t symbolfile_read(FILE *file, struct symbols *symbols)
{
	const char *last_module = "";
	char line[4096], *rest;
	size_t count = 0;

	while (fgets(line, sizeof(line), file)) {
		u64 address = strtoull(line, &rest, 16);
		const char *type = strtok_r(rest, SEPARATORS, &rest);
		const char *name = strtok_r(NULL, SEPARATORS, &rest);
		const char *module = strtok_r(NULL, SEPARATORS "[]", &rest);

		if (!address || !name)
			continue;
		if (module && strcmp(module, last_module) != 0)
			last_module = symbols_module(symbols, module);
		symbols_add(symbols, address, *type, name)->module = module ? last_module : NULL;
		count++;
	}
	return count;
}

void symbolfile_write(const struct symbols *symbols, FILE *file)
{
	array_for_each(symbol, &symbols->table) {
		/* One line that cannot be parsed would cost all that follow it. */
		if (!symbol->name[0])
			continue;
		fprintf(file, "%016" PRIx64 " %c ", symbol->start,
			symbol->type > ' ' && symbol->type <= '~' ? symbol->type : '?');
		put_word(symbol->name, file);
		if (symbol->module && symbol->module[0]) {
			fputs("\t[", file);
			put_word(symbol->module, file);
			putc(']', file);
		}
		putc('\n', file);
	}
}
