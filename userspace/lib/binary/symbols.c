// SPDX-License-Identifier: GPL-2.0
/* A table of symbols, for a kernel or for one binary. */
#include "binary/symbols.h"

struct symbol *symbols_add(struct symbols *symbols, u64 start, char type, const char *name)
{
	struct symbol *symbol = array_push(&symbols->table);

	symbol->start = start;
	symbol->type = type;
	symbol->name = xstrdup(name);
	symbol->order = symbols->table.count;
	return symbol;
}

const char *symbols_module(struct symbols *symbols, const char *name)
{
	char **copy = array_push(&symbols->modules);

	*copy = xstrdup(name);
	return *copy;
}

static int compare_symbols(const void *a, const void *b)
{
	const struct symbol *first = a, *second = b;

	return compare_u64(first->start, second->start) ?: compare_u64(first->order, second->order);
}

/* A kernel's table comes nearly in order, so sort only from the first symbol that must move. */
static void sort_symbols(struct symbols *symbols)
{
	struct symbol *table = symbols->table.items;
	size_t count = symbols->table.count, unsorted = 0;
	u64 lowest = UINT64_MAX;

	for (size_t i = count; i--;) {
		if (table[i].start > lowest)
			unsorted = count - i;
		lowest = min_u64(lowest, table[i].start);
	}
	if (unsorted)
		sort_items(table + count - unsorted, unsorted, sizeof(*table), compare_symbols);
}

void symbols_finish(struct symbols *symbols)
{
	struct symbol *table = symbols->table.items, *last = NULL;
	size_t kept = 0;

	sort_symbols(symbols);
	symbols->digests.count = 0;
	array_for_each(symbol, &symbols->table) {
		if (last && last->start == symbol->start) {
			free(symbol->name);
			continue;
		}
		if (last && (!last->end || last->end > symbol->start))
			last->end = symbol->start;
		last = &table[kept++];
		*last = *symbol;
	}
	symbols->table.count = kept;
}

static int compare_address(const void *key, const void *item)
{
	const struct symbol *symbol = item;
	u64 address = *(const u64 *)key;

	return address < symbol->start ? -1 : address >= symbol->end;
}

const struct symbol *symbols_find(const struct symbols *symbols, u64 address)
{
	if (!symbols->table.count)
		return NULL;
	return bsearch(&address, symbols->table.items, symbols->table.count, sizeof(struct symbol),
		       compare_address);
}

void symbols_release(struct symbols *symbols)
{
	array_for_each(symbol, &symbols->table)
		free(symbol->name);
	array_for_each(module, &symbols->modules)
		free(*module);
	free(symbols->table.items);
	free(symbols->modules.items);
	free(symbols->digests.items);
	memset(symbols, 0, sizeof(*symbols));
}
