// SPDX-License-Identifier: GPL-2.0
/*
 * kallsyms, the kernel's compressed symbol table.  Each name is a string of bytes that
 * index a table of 256 tokens.  vmcoreinfo gives the tables' addresses from Linux 6.0 on.
 * For an older kernel, they are searched for in its read-only data.
 */
#include "read/kernel/kallsyms.h"

/* A kernel with every option has under a million. */
#define MAX_SYMBOLS (4 << 20)
#define MAX_NAME 1024
#define TOKENS 256
#define MAX_TOKEN 64
#define MAX_IMAGE_SIZE (UINT64_C(512) << 20)
/* From _text to _stext */
#define MAX_HEAD_SIZE (64 << 10)
#define MAX_NAMES_SIZE (UINT64_C(128) << 20)
#define MAX_CANDIDATES 1024
#define TABLE_ALIGNMENT sizeof(u64)

/* The addresses of the kernel's variables kallsyms_offsets, kallsyms_relative_base and so on. */
struct table_addresses {
	u64 offsets;
	u64 relative_base; /* 0 if each offset is relative to its own address */
	u64 num_syms;
	u64 names;
	u64 token_table;
	u64 token_index;
};

struct tables {
	struct memory *memory;
	struct table_addresses at;
	u64 base;
	u32 count;
	int32_t *offset;
	bool absolute_percpu; /* CONFIG_KALLSYMS_ABSOLUTE_PERCPU's encoding */
	char token[TOKENS][MAX_TOKEN];
	u8 token_length[TOKENS];
	u8 window[PAGE_BYTES];
	struct bytes ahead; /* the part of @window that has the bytes from @at.names on */
};

static bool find_in_vmcoreinfo(struct dump *dump, struct table_addresses *at)
{
	dump_info(dump, "SYMBOL(kallsyms_relative_base)", 16, &at->relative_base);
	return dump_info(dump, "SYMBOL(kallsyms_offsets)", 16, &at->offsets) &&
	       dump_info(dump, "SYMBOL(kallsyms_num_syms)", 16, &at->num_syms) &&
	       dump_info(dump, "SYMBOL(kallsyms_names)", 16, &at->names) &&
	       dump_info(dump, "SYMBOL(kallsyms_token_table)", 16, &at->token_table) &&
	       dump_info(dump, "SYMBOL(kallsyms_token_index)", 16, &at->token_index);
}

/*
 * Whether @zero is the address of the token "0".  If it is, the lengths of the tokens
 * after it agree with the index that follows the table.  Sets the addresses of both in
 * @at.
 */
static bool is_token_table(struct memory *memory, u64 zero, struct table_addresses *at)
{
	char rest[TOKENS * MAX_TOKEN + 1] = "";
	u16 found[TOKENS], starts[TOKENS];
	size_t length = 0;

	memory->read(memory, zero, rest, sizeof(rest) - 1);
	for (size_t i = '0'; i < TOKENS; i++) {
		found[i] = length;
		length += strnlen(rest + length, MAX_TOKEN - 1) + 1;
	}
	at->token_index = align_up(zero + length, TABLE_ALIGNMENT);
	if (!memory_read(memory, at->token_index, starts, sizeof(starts)) || starts[0])
		return false;
	for (size_t i = '0'; i < TOKENS; i++)
		if (starts[i] != starts['0'] + found[i])
			return false;
	at->token_table = zero - starts['0'];
	return true;
}

/* A character that occurs in any name is its own token, so the table has the digits in a row. */
static bool find_tokens(struct memory *memory, u64 code, struct table_addresses *at)
{
	static const char digits[] = { '0', 0, '1', 0, '2', 0, '3', 0, '4', 0,
				       '5', 0, '6', 0, '7', 0, '8', 0, '9', 0 };
	u8 window[PAGE_BYTES + sizeof(digits) - 1];
	size_t candidates = 0;

	for (u64 address = code; address - code < MAX_IMAGE_SIZE; address += PAGE_BYTES) {
		const u8 *end = window + memory->read(memory, address, window, sizeof(window));

		for (const u8 *hit = window; (hit = memmem(hit, end - hit, digits, sizeof(digits)));
		     hit++) {
			if (++candidates > MAX_CANDIDATES)
				return false;
			if (is_token_table(memory, address + (hit - window), at))
				return true;
		}
	}
	return false;
}

/*
 * Find the tokens, and search back from them.  The order in memory is the offsets, the
 * relative base, the count, the names, some tables that we do not need, and the tokens.
 */
static bool find_by_search(struct dump *dump, struct table_addresses *at)
{
	struct memory *memory = dump_virtual(dump);
	u64 code, pair[2];

	if (!dump_info(dump, "SYMBOL(_stext)", 16, &code) || !find_tokens(memory, code, at))
		return false;
	for (u64 back = sizeof(pair); back < MAX_NAMES_SIZE; back += TABLE_ALIGNMENT) {
		at->relative_base = at->token_table - back;
		/* The base is at or just below _stext, and a name takes at least two bytes. */
		if (memory_read(memory, at->relative_base, pair, sizeof(pair)) &&
		    code - pair[0] <= MAX_HEAD_SIZE && pair[1] && pair[1] < back / 2) {
			at->offsets = at->relative_base -
				      align_up(pair[1] * sizeof(int32_t), TABLE_ALIGNMENT);
			at->num_syms = at->relative_base + sizeof(u64);
			at->names = at->relative_base + sizeof(pair);
			return true;
		}
	}
	return false;
}

static bool read_tokens(struct tables *tables)
{
	u16 starts[TOKENS];

	if (!memory_read(tables->memory, tables->at.token_index, starts, sizeof(starts)))
		return false;
	for (size_t i = 0; i < TOKENS; i++) {
		if (!tables->memory->read(tables->memory, tables->at.token_table + starts[i],
					  tables->token[i], MAX_TOKEN - 1))
			return false;
		tables->token_length[i] = strlen(tables->token[i]);
	}
	return true;
}

static bool read_offsets(struct tables *tables)
{
	struct memory *memory = tables->memory;

	if (!memory_read(memory, tables->at.num_syms, &tables->count, sizeof(tables->count)) ||
	    !tables->count || tables->count > MAX_SYMBOLS)
		return false;
	if (tables->at.relative_base &&
	    !memory_read(memory, tables->at.relative_base, &tables->base, sizeof(tables->base)))
		return false;
	tables->offset = xzalloc(tables->count * sizeof(int32_t));
	if (!memory_read(memory, tables->at.offsets, tables->offset,
			 tables->count * sizeof(int32_t)))
		return false;
	/* That encoding makes all but per-CPU offsets negative, and the last is never per-CPU. */
	tables->absolute_percpu = tables->offset[tables->count - 1] < 0;
	return true;
}

static u64 address_of(const struct tables *tables, u32 i)
{
	int64_t offset = tables->offset[i];

	if (!tables->base)
		return tables->at.offsets + i * sizeof(int32_t) + offset;
	if (!tables->absolute_percpu)
		return tables->base + (u32)offset;
	return offset >= 0 ? (u64)offset : tables->base - 1 - offset;
}

/* Returns the next @size bytes of the names, or NULL if they are missing or too many. */
static const u8 *take_bytes(struct tables *tables, size_t size)
{
	if (tables->ahead.size < size || !tables->ahead.data)
		tables->ahead = (struct bytes){
			tables->window, tables->memory->read(tables->memory, tables->at.names,
							     tables->window, sizeof(tables->window))
		};
	tables->at.names += size;
	return size <= tables->ahead.size ? bytes_take(&tables->ahead, size).data : NULL;
}

/*
 * Expand the next entry into @name: a type letter, and then the symbol's name.  An entry
 * is a length, of one byte or two, and that many tokens.  Returns the length, or 0 on failure.
 */
static size_t next_name(struct tables *tables, char name[MAX_NAME + MAX_TOKEN])
{
	const u8 *codes = take_bytes(tables, 1);
	size_t count = codes ? *codes : 0, length = 0;

	if (count & 0x80) {
		codes = take_bytes(tables, 1);
		count = codes ? (count & 0x7f) | (size_t)*codes << 7 : 0;
	}
	codes = count <= MAX_NAME ? take_bytes(tables, count) : NULL;
	for (size_t i = 0; codes && i < count; i++) {
		memcpy(name + length, tables->token[codes[i]], MAX_TOKEN);
		length = min_u64(length + tables->token_length[codes[i]], MAX_NAME);
	}
	name[length] = '\0';
	return length;
}

enum kallsyms_result kallsyms_read(struct dump *dump, struct symbols *symbols)
{
	struct tables tables = { .memory = dump_virtual(dump) };
	char name[MAX_NAME + MAX_TOKEN];
	u64 total = 0;
	bool whole;

	if (!find_in_vmcoreinfo(dump, &tables.at) && !find_by_search(dump, &tables.at))
		return KALLSYMS_NOT_FOUND;
	whole = read_tokens(&tables) && read_offsets(&tables);
	for (u32 i = 0; whole && i < tables.count; i++) {
		size_t length = next_name(&tables, name);

		total += length;
		whole = length && total < MAX_NAMES_SIZE;
		if (whole)
			symbols_add(symbols, address_of(&tables, i), name[0], name + 1);
	}
	free(tables.offset);
	return whole ? KALLSYMS_WHOLE : KALLSYMS_DAMAGED;
}
