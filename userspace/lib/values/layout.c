// SPDX-License-Identifier: GPL-2.0
#include <gelf.h>

#include "binary/locate.h"
#include "values/layout.h"

/* With five levels of page tables, the top 8 bits of an address are all the same. */
#define ADDRESS_BITS 57

struct page {
	enum storage storage;
	struct binary *binary; /* that has its contents, if the dump does not; or NULL */
	u64 offset;
};

static u64 kernel_symbol(const struct recording *recording, const char *name)
{
	array_for_each(symbol, &recording->kernel_symbols.table)
		if (!symbol->module && !strcmp(symbol->name, name))
			return symbol->start;
	return 0;
}

/* The table keeps one name for each address, and at the start of the code that need not be _stext. */
static u64 kernel_code_start(const struct recording *recording)
{
	array_for_each(symbol, &recording->kernel_symbols.table)
		if (!symbol->module && symbol_is_code(symbol) && is_kernel_address(symbol->start))
			return symbol->start;
	return UINT64_MAX;
}

bool layout_per_cpu_offset(const struct recording *recording, int cpu, u64 *offset)
{
	u64 table = kernel_symbol(recording, "__per_cpu_offset");

	return table && recording->memory &&
	       memory_read(recording->memory, table + cpu * sizeof(u64), offset, sizeof(u64)) &&
	       *offset;
}

static int compare_starts(const void *a, const void *b)
{
	return compare_u64((*(const struct mapping *const *)a)->start,
			   (*(const struct mapping *const *)b)->start);
}

void layout_init(struct layout *layout, const struct history *history)
{
	const struct recording *recording = history->recording;
	const struct space *space = history->threads.items[0].stream->space;

	/* Without values, an extract has zeros in place of what it withholds. */
	*layout = (struct layout){ history, !recording->is_extract || recording->has_values ?
						    recording->memory :
						    NULL };
	if (history->is_kernel) {
		layout->rodata_start = kernel_code_start(recording);
		/* The table lacks either of these if another symbol has its address. */
		layout->rodata_end = kernel_symbol(recording, "__end_rodata") ?:
					     kernel_symbol(recording, "__start_ro_after_init");
		return;
	}
	layout->is_trusted = recording->regions.count;
	array_for_each(region, &recording->regions)
		layout->is_trusted &= !(region->flags & REGION_ASYNC_IO);
	for (size_t i = 0; space && i < space->mappings.count; i++)
		if (space->mappings.items[i].time == TIME_FINAL && space->mappings.items[i].binary)
			*array_push(&layout->binaries) = &space->mappings.items[i];
	array_sort(&layout->binaries, compare_starts);
}

void layout_release(struct layout *layout)
{
	table_release(&layout->pages, free);
	free(layout->binaries.items);
}

/* Fill in @page if a read-only segment of the binary whose code is at @code holds @address. */
static bool find_in_binary(struct layout *layout, const struct mapping *code, u64 address,
			   struct page *page)
{
	struct binary *binary = code->binary;
	GElf_Phdr segment;
	u64 linked = 0;
	bool found = false;

	/* An extract has only parts of a binary. */
	if (!binary_load(&layout->history->recording->binaries, binary) || binary->excerpt)
		return false;
	for (int i = 0; !found && gelf_getphdr(binary->elf, i, &segment); i++) {
		found = segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
			code->offset >= segment.p_offset - segment.p_offset % PAGE_BYTES &&
			code->offset < segment.p_offset + segment.p_filesz;
		linked = address - code->start + code->offset - segment.p_offset + segment.p_vaddr;
	}
	for (int i = 0; found && gelf_getphdr(binary->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) ||
		    linked + PAGE_BYTES <= segment.p_vaddr ||
		    linked >= segment.p_vaddr + segment.p_filesz)
			continue;
		*page = (struct page){ STORAGE_CONSTANT, binary,
				       linked - segment.p_vaddr + segment.p_offset };
		return true;
	}
	return false;
}

/* Returns how many of the binaries' code starts at or below @address. */
static size_t count_below(const struct layout *layout, u64 address)
{
	const struct mapping **all = layout->binaries.items;
	size_t low = 0, high = layout->binaries.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (all[middle]->start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool layout_is_code(const struct layout *layout, u64 address)
{
	const struct symbol *symbol = symbols_find(&layout->history->recording->kernel_symbols,
						   address);
	size_t below = count_below(layout, address);

	return (symbol && (symbol->type == 't' || symbol->type == 'T')) ||
	       (below && address < layout->binaries.items[below - 1]->end);
}

/* A binary's read-only data lies next to its code, on either side. */
static bool find_in_binaries(struct layout *layout, u64 address, struct page *page)
{
	const struct mapping **all = layout->binaries.items;
	size_t low = count_below(layout, address);

	return (low && find_in_binary(layout, all[low - 1], address, page)) ||
	       (low < layout->binaries.count && find_in_binary(layout, all[low], address, page));
}

static bool is_in_dump(const struct layout *layout, u64 address)
{
	struct memory *memory = layout->memory;
	u64 word;

	return memory && memory_read(memory, address, &word, sizeof(word));
}

static struct page describe_user_page(struct layout *layout, u64 address)
{
	const struct recording *recording = layout->history->recording;
	const struct region *region = recording_region(recording, address);
	struct page page = { STORAGE_WRITABLE };

	if (!region && recording->regions.count)
		page.storage = STORAGE_UNMAPPED;
	else if (region && (region->flags & REGION_SHARED))
		page.storage = STORAGE_VOLATILE;
	else if (region && (region->flags & REGION_WRITABLE))
		page.storage = STORAGE_WRITABLE;
	else if (region && !(region->flags & REGION_OMITTED))
		page.storage = region->flags & REGION_BINARY ? STORAGE_CONSTANT : STORAGE_PROTECTED;
	else if (!find_in_binaries(layout, address, &page) && region)
		page.storage = region->flags & REGION_BINARY ? STORAGE_CONSTANT : STORAGE_VOLATILE;
	return page;
}

/* What a vmcore lacks may be a device's memory.  A user address is another in each task. */
static struct page describe_kernel_page(struct layout *layout, u64 address)
{
	if (!is_kernel_address(address) || !is_in_dump(layout, address))
		return (struct page){ STORAGE_VOLATILE };
	if (address >= layout->rodata_start && address + PAGE_BYTES <= layout->rodata_end)
		return (struct page){ STORAGE_CONSTANT };
	return (struct page){ STORAGE_WRITABLE };
}

struct final_word layout_word(struct layout *layout, u64 address)
{
	struct recording *recording = layout->history->recording;
	struct page *page = table_get(&layout->pages, address / PAGE_BYTES);
	struct read_observer *observer = recording->binaries.observer;
	u64 within = address % PAGE_BYTES;
	struct final_word word = {};
	struct bytes contents;

	if (!page) {
		page = xzalloc(sizeof(*page));
		*page = layout->history->is_kernel ? describe_kernel_page(layout, address) :
						     describe_user_page(layout, address - within);
		table_put(&layout->pages, address / PAGE_BYTES, page);
	}
	word.storage = page->storage;
	if (page->storage == STORAGE_VOLATILE)
		return word;
	word.has_value = layout->memory &&
			 memory_read(layout->memory, address, &word.value, sizeof(word.value));
	if (word.has_value || !page->binary)
		return word;
	contents = bytes_slice(page->binary->contents, page->offset + within, sizeof(word.value));
	word.has_value = contents.size == sizeof(word.value);
	if (word.has_value)
		memcpy(&word.value, contents.data, contents.size);
	if (word.has_value && observer && observer->data)
		observer->data(observer, address - within,
			       bytes_slice(page->binary->contents, page->offset, PAGE_BYTES));
	return word;
}

bool layout_is_impossible(const struct layout *layout, u64 address)
{
	if (address < PAGE_BYTES || (u64)sign_extend(address, ADDRESS_BITS) != address)
		return true;
	return !layout->history->is_kernel && is_kernel_address(address);
}
