// SPDX-License-Identifier: GPL-2.0
/*
 * Saving the kernel's code at a panic.  The kernel patches itself, so no file has the
 * bytes that ran.  What the next boot cannot supply goes first: the modules that the
 * traces entered, with their symbols, generated code, and the calls to those.
 *
 * All but init and exit run in the panic notifier, when the other CPUs have stopped.
 * Nothing here locks, and pointers are followed with fault checks, so that a bad one
 * only ends a walk.
 *
 * Relies on the private layout of the module list and of mod->kallsyms, and on all
 * code outside the kernel's image lying between MODULES_VADDR and MODULES_END.
 */
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <asm/pgtable.h>

#include "crash/reserved_code.h"
#include "notes/machine.h"
#include "record/pt_scan.h"

#define MAX_MODULES 4096
#define MAX_SYMBOLS SZ_256K
#define MAX_KERNEL_TEXT SZ_128M
/* One damaged byte fails a whole note's checksum, so keep the notes small. */
#define CODE_PER_NOTE SZ_64K
#define INT3 0xcc
#define CALL 0xe8
#define JUMP 0xe9
#define BRANCH_SIZE 5

/* The pages of the module area, which holds modules, BPF programs and trampolines. */
#define AREA_PAGES ((SZ_2G - KERNEL_IMAGE_SIZE) / PAGE_SIZE)
#define AREA_PAGE(address) (((address)-MODULES_VADDR) / PAGE_SIZE)

/* Bitmaps with a bit for each page of the module area. */
static struct {
	DECLARE_BITMAP(entered[PTS_CODE_OTHER], AREA_PAGES); /* a trace jumped there */
	DECLARE_BITMAP(skip, AREA_PAGES); /* part of a module, or saved already */
} * pages;
static unsigned long kernel_size;

#define read_nofault(to, from) (!copy_from_kernel_nofault(&(to), &(from), sizeof(to)))

/* A cursor in the module list, and a safe copy of what we need of the module that it is at. */
struct module_view {
	const struct module *module;
	unsigned long start;
	unsigned long end;
	struct ptsnap_symbols symbols;
	unsigned int visited;
};

static bool in_module_area(unsigned long address)
{
	return address >= MODULES_VADDR && address < MODULES_END;
}

/*
 * Advance @view, which starts zeroed; returns false at the end.  The list's head is
 * not exported, so the walk starts at this module and goes round.
 */
static bool next_module(struct module_view *view)
{
	const struct list_head *node = &THIS_MODULE->list;
	struct list_head *next;
	unsigned int size;
	void *base;

	if (view->visited) {
		node = &view->module->list;
		/* Step over the list's head, the only node that is outside the module area. */
		do {
			if (++view->visited > MAX_MODULES || !read_nofault(next, node->next) ||
			    next == &THIS_MODULE->list)
				return false;
			node = next;
		} while (!in_module_area((unsigned long)node));
	}
	view->visited++;
	view->module = list_entry(node, struct module, list);
	if (!read_nofault(base, view->module->MODULE_TEXT_BASE) ||
	    !read_nofault(size, view->module->MODULE_TEXT_SIZE) ||
	    copy_from_kernel_nofault(view->symbols.module, view->module->name, MODULE_NAME_LEN - 1))
		return false;
	view->start = (unsigned long)base;
	view->end = PAGE_ALIGN(view->start + size);
	if (!in_module_area(view->start) || !in_module_area(view->end - 1) ||
	    view->end < view->start)
		view->start = view->end = MODULES_VADDR;
	return true;
}

static_assert(sizeof_field(struct ptsnap_symbols, module) >= MODULE_NAME_LEN);

#define for_each_module(view) for (memset(view, 0, sizeof(*(view))); next_module(view);)

/* Write a MAPPING note for each module, and mark its pages as not being generated code. */
void pts_reserved_code_list_modules(struct pts_reserved_writer *writer)
{
	struct ptsnap_mapping mapping;
	struct module_view view;

	for_each_module(&view) {
		mapping = (struct ptsnap_mapping){
			.start = view.start,
			.end = view.end,
			.flags = PTSNAP_MAPPING_KERNEL | PTSNAP_MAPPING_FINAL,
		};
		pts_reserved_writer_note(writer, NT_PTSNAP_MAPPING, &mapping.note, sizeof(mapping),
					 view.symbols.module, strlen(view.symbols.module));
		bitmap_set(pages->skip, AREA_PAGE(view.start), (view.end - view.start) / PAGE_SIZE);
	}
}

static void mark(unsigned long address, void *bitmap)
{
	if (in_module_area(address))
		__set_bit(AREA_PAGE(address), bitmap);
}

/* Give at least @priority to each module that @trace appears to have entered. */
void pts_reserved_code_mark_entered(const struct pts_span *trace, enum pts_code_priority priority)
{
	pts_pt_scan_addresses(trace, mark, pages->entered[priority]);
}

static enum pts_code_priority priority_of(const struct module_view *view)
{
	unsigned long end = AREA_PAGE(view->end);
	enum pts_code_priority priority = PTS_CODE_AT_FAULT;
	enum module_state state;

	/* A module that is not live may be in its init code, whose pages are not in @view. */
	if (read_nofault(state, view->module->state) && state != MODULE_STATE_LIVE)
		return priority;
	while (priority < PTS_CODE_OTHER &&
	       find_next_bit(pages->entered[priority], end, AREA_PAGE(view->start)) >= end)
		priority++;
	return priority;
}

/* Returns the size of the entries for @table's functions, and writes them if @writer is given. */
static size_t put_symbols(struct pts_reserved_writer *writer, const struct mod_kallsyms *table)
{
	static char name[KSYM_NAME_LEN];
	struct ptsnap_symbol symbol = {};
	size_t size = 0;
	unsigned int i;
	Elf_Sym entry;

	for (i = 0; i < min_t(unsigned int, table->num_symtab, MAX_SYMBOLS); i++) {
		if (!read_nofault(entry, table->symtab[i]) ||
		    !read_nofault(symbol.type, table->typetab[i]))
			break;
		if (ELF_ST_TYPE(entry.st_info) != STT_FUNC || !entry.st_size)
			continue;
		for (symbol.name_size = 0; symbol.name_size < sizeof(name); symbol.name_size++)
			if (!read_nofault(name[symbol.name_size],
					  table->strtab[entry.st_name + symbol.name_size]) ||
			    !name[symbol.name_size])
				break;
		symbol.start = entry.st_value;
		symbol.end = entry.st_value + entry.st_size;
		size += sizeof(symbol) + symbol.name_size;
		if (writer) {
			pts_reserved_writer_put(writer, &symbol, sizeof(symbol));
			pts_reserved_writer_put(writer, name, symbol.name_size);
		}
	}
	return size;
}

static void save_symbols(struct pts_reserved_writer *writer, struct module_view *view)
{
#ifdef CONFIG_KALLSYMS
	struct mod_kallsyms *pointer, table;

	if (copy_from_kernel_nofault(&pointer, (__force const void *)&view->module->kallsyms,
				     sizeof(pointer)) ||
	    !read_nofault(table, *pointer) ||
	    !pts_reserved_writer_begin(writer, NT_PTSNAP_SYMBOLS, &view->symbols.note,
				       sizeof(view->symbols), put_symbols(NULL, &table)))
		return;
	put_symbols(writer, &table);
	pts_reserved_writer_end(writer);
#endif
}

static bool is_executable(unsigned long address)
{
	unsigned int level;
	pte_t *entry = lookup_address(address, &level);

	return entry && (pte_flags(*entry) & (_PAGE_PRESENT | _PAGE_NX)) == _PAGE_PRESENT;
}

/* The kernel fills the unused parts of its pools of code with breakpoints. */
static bool holds_code(unsigned long page)
{
	return is_executable(page) && memchr_inv((void *)page, INT3, PAGE_SIZE);
}

/* Save the pages of code from @start to @end.  Returns false if they did not all fit. */
static bool save_code(struct pts_reserved_writer *writer, unsigned long start, unsigned long end)
{
	struct ptsnap_code code = {};
	size_t size, room;

	for (code.address = start; code.address < end; code.address += size ?: PAGE_SIZE) {
		room = ALIGN_DOWN(pts_reserved_writer_room(writer, sizeof(code)), PAGE_SIZE);
		for (size = 0; size < CODE_PER_NOTE && code.address + size < end &&
			       holds_code(code.address + size);
		     size += PAGE_SIZE)
			;
		if (size && room)
			pts_reserved_writer_note(writer, NT_PTSNAP_CODE, &code.note, sizeof(code),
						 (void *)code.address, min(size, room));
		if (size > room)
			return false;
	}
	return true;
}

/* Save the modules that have exactly @priority.  Returns false if they did not all fit. */
static bool save_modules(struct pts_reserved_writer *writer, enum pts_code_priority priority)
{
	struct module_view view;
	bool complete = true;

	for_each_module(&view) {
		if (priority_of(&view) != priority)
			continue;
		save_symbols(writer, &view);
		complete &= save_code(writer, view.start, view.end);
	}
	return complete;
}

/*
 * Save the code in the module area that is no module's and is not yet saved.  Returns
 * false if it did not all fit, or if it took more than @share bytes.
 */
static bool save_generated_code(struct pts_reserved_writer *writer, size_t share)
{
	size_t start = writer->reserved->used;
	unsigned long page, address;

	for_each_clear_bit(page, pages->skip, AREA_PAGE(MODULES_END)) {
		address = MODULES_VADDR + page * PAGE_SIZE;
		if (writer->reserved->used - start > share ||
		    !save_code(writer, address, address + PAGE_SIZE))
			return false;
		__set_bit(page, pages->skip);
	}
	return true;
}

/* Does @page seem to hold a call or jump that was patched to reach a module or a trampoline? */
static bool branches_to_module_area(const u8 *page)
{
	unsigned long target;
	const u8 *byte;
	s32 distance;

	for (byte = page; byte <= page + PAGE_SIZE - BRANCH_SIZE; byte++) {
		if (*byte != CALL && *byte != JUMP)
			continue;
		memcpy(&distance, byte + 1, sizeof(distance));
		target = (unsigned long)byte + BRANCH_SIZE + distance;
		if (in_module_area(target) && is_executable(target))
			return true;
	}
	return false;
}

/*
 * Save, in about @share bytes, the pages of the kernel's text that branch to the
 * module area.  They differ in the next boot, and our own probes are in them.
 */
static void save_patched_pages(struct pts_reserved_writer *writer, unsigned long base, size_t share)
{
	size_t start = writer->reserved->used;
	unsigned long page;

	for (page = base; page < base + kernel_size && writer->reserved->used - start < share;
	     page += PAGE_SIZE)
		if (is_executable(page) && branches_to_module_area((const u8 *)page))
			save_code(writer, page, page + PAGE_SIZE);
}

/*
 * Fill the remaining room with code, most needed first.  The modules must have been
 * listed, and the traces marked.  Returns false if some code did not fit.
 */
bool pts_reserved_code_save(struct pts_reserved_writer *writer)
{
	unsigned long base = pts_machine_kernel_base();
	bool complete = save_modules(writer, PTS_CODE_AT_FAULT);

	/* Our probes run through trampolines, but many BPF programs must not take all the room. */
	save_generated_code(writer, pts_reserved_writer_room(writer, 0) / 2);
	save_patched_pages(writer, base, pts_reserved_writer_room(writer, 0) / 2);
	complete &= save_modules(writer, PTS_CODE_RECENT);
	return complete && save_generated_code(writer, SIZE_MAX) &&
	       save_code(writer, base, base + kernel_size) && save_modules(writer, PTS_CODE_OTHER);
}

int pts_reserved_code_init(void)
{
	unsigned long base = pts_machine_kernel_base();

	/* _etext is not exported.  Relies on the page after it not being executable. */
	while (base && kernel_size < MAX_KERNEL_TEXT && is_executable(base + kernel_size))
		kernel_size += PAGE_SIZE;
	pages = kvzalloc(sizeof(*pages), GFP_KERNEL);
	return pages ? 0 : -ENOMEM;
}

void pts_reserved_code_exit(void)
{
	kvfree(pages);
}
