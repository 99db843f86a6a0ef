// SPDX-License-Identifier: GPL-2.0
/* The kernel's compressed symbol table, which vmcoreinfo leads to. */
#include "linux/kallsyms.h"

/* A kernel with every option has under a million. */
#define MAX_SYMBOLS (4 << 20)
#define MAX_NAME 1024
#define TOKENS 256

struct tables {
	struct memory *memory;
	u64 names;
	u64 offsets;
	u64 base; /* 0 if each offset counts from its own place */
	u32 count;
	int32_t *offset;
	bool absolute_percpu;
	char token[TOKENS][64];
};

static bool read_tokens(struct dump *dump, struct tables *tables)
{
	u64 table, index;
	u16 starts[TOKENS];

	if (!dump_info(dump, "SYMBOL(kallsyms_token_table)", 16, &table) ||
	    !dump_info(dump, "SYMBOL(kallsyms_token_index)", 16, &index) ||
	    !memory_read(tables->memory, index, starts, sizeof(starts)))
		return false;
	for (size_t i = 0; i < TOKENS; i++)
		if (!tables->memory->read(tables->memory, table + starts[i], tables->token[i],
					  sizeof(tables->token[i]) - 1))
			return false;
	return true;
}

static bool read_offsets(struct dump *dump, struct tables *tables)
{
	u64 count, base;

	if (!dump_info(dump, "SYMBOL(kallsyms_num_syms)", 16, &count) ||
	    !dump_info(dump, "SYMBOL(kallsyms_offsets)", 16, &tables->offsets) ||
	    !memory_read(tables->memory, count, &tables->count, sizeof(tables->count)) ||
	    !tables->count || tables->count > MAX_SYMBOLS)
		return false;
	if (dump_info(dump, "SYMBOL(kallsyms_relative_base)", 16, &base) &&
	    !memory_read(tables->memory, base, &tables->base, sizeof(tables->base)))
		return false;
	tables->offset = xzalloc(tables->count * sizeof(int32_t));
	if (!memory_read(tables->memory, tables->offsets, tables->offset,
			 tables->count * sizeof(int32_t)))
		return false;
	/* They are in order of address, so the last is never a per-CPU one. */
	tables->absolute_percpu = tables->offset[tables->count - 1] < 0;
	return true;
}

static u64 address_of(const struct tables *tables, u32 i)
{
	int64_t offset = tables->offset[i];

	if (!tables->base)
		return tables->offsets + i * sizeof(int32_t) + offset;
	if (!tables->absolute_percpu)
		return tables->base + (u32)offset;
	return offset >= 0 ? (u64)offset : tables->base - 1 - offset;
}

/* A type letter and a name: a length, of one byte or two, and that many tokens. */
static bool next_name(struct tables *tables, char *name)
{
	u8 prefix[2], codes[MAX_NAME];
	size_t count, length = 0;

	if (!memory_read(tables->memory, tables->names++, prefix, sizeof(prefix)))
		return false;
	count = prefix[0] & 0x7f;
	if (prefix[0] & 0x80) {
		count |= (size_t)prefix[1] << 7;
		tables->names++;
	}
	if (count > sizeof(codes) || !memory_read(tables->memory, tables->names, codes, count))
		return false;
	tables->names += count;

	for (size_t i = 0; i < count; i++)
		for (const char *token = tables->token[codes[i]]; *token && length < MAX_NAME;
		     token++)
			name[length++] = *token;
	name[length] = '\0';
	return length;
}

const char *kallsyms_read(struct dump *dump, struct symbols *symbols)
{
	struct tables tables = { .memory = dump_virtual(dump) };
	char name[MAX_NAME + 1];
	bool whole;

	if (!dump_info(dump, "SYMBOL(kallsyms_names)", 16, &tables.names))
		return "vmcoreinfo does not lead to the kernel's symbols, as it does from Linux 6.0 on; use crash with the kernel's debuginfo";
	whole = read_tokens(dump, &tables) && read_offsets(dump, &tables);
	for (u32 i = 0; whole && i < tables.count; i++) {
		whole = next_name(&tables, name);
		if (whole)
			symbols_add(symbols, address_of(&tables, i), name[0], name + 1);
	}
	free(tables.offset);
	return whole ? NULL : "the kernel's symbols are unreadable: " LIKELY_CAUSE;
}
