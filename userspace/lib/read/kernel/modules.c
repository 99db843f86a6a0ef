// SPDX-License-Identifier: GPL-2.0
/* The symbols of code that a kernel gains as it runs: modules, BPF programs and trampolines. */
#include <elf.h>

#include "binary/symbol_list.h"
#include "read/kernel/readers.h"

#define MAX_MODULE_SYMBOLS (1 << 20)

static void add_module_symbol(struct kernel *kernel, const Elf64_Sym *entry, u64 names, char type,
			      const char *module)
{
	char *name = kernel_string(kernel, names + entry->st_name);
	struct symbol *symbol;

	if (*name && !is_mapping_symbol(name) && entry->st_shndx != SHN_UNDEF) {
		symbol = symbols_add(&kernel->recording->kernel_symbols, entry->st_value, type,
				     name);
		symbol->module = module;
		/* A symbol with no size is a label.  End it with its page, at the latest. */
		symbol->end = entry->st_size ? entry->st_value + entry->st_size :
					       align_up(entry->st_value + 1, PAGE_BYTES);
	}
	free(name);
}

static void read_module(struct kernel *kernel, u64 module)
{
	u64 tables = kernel_field(kernel, module, "module", "kallsyms");
	u64 entries = kernel_field(kernel, tables, "mod_kallsyms", "symtab");
	u64 count = kernel_field(kernel, tables, "mod_kallsyms", "num_symtab");
	u64 names = kernel_field(kernel, tables, "mod_kallsyms", "strtab");
	u64 types = kernel_field(kernel, tables, "mod_kallsyms", "typetab");
	char *name = kernel_text(kernel, module, "module", "name");
	const char *kept = symbols_module(&kernel->recording->kernel_symbols, name);
	Elf64_Sym entry;

	for (u64 i = 0; i < min_u64(count, MAX_MODULE_SYMBOLS) && !kernel->fault[0]; i++) {
		char type = (char)kernel_number(kernel, types + i, 1);

		if (memory_read(kernel->memory, entries + i * sizeof(entry), &entry, sizeof(entry)))
			add_module_symbol(kernel, &entry, names, type, kept);
	}
	if (kernel_has(kernel, "module", "arch.num_orcs"))
		*array_push(&kernel->recording->orc.tables) = (struct orc_table){
			kept,
			kernel_field(kernel, module, "module", "arch.orc_unwind_ip"),
			kernel_field(kernel, module, "module", "arch.orc_unwind"),
			kernel_field(kernel, module, "module", "arch.num_orcs"),
		};
	free(name);
}

static void add_range(struct kernel *kernel, u64 start, u64 end, const char *name,
		      const char *module)
{
	struct symbols *symbols = &kernel->recording->kernel_symbols;
	struct symbol *symbol;

	if (kernel->fault[0])
		return;
	module = symbols_module(symbols, module);
	symbol = symbols_add(symbols, start, 't', name);
	symbol->end = end;
	symbol->module = module;
}

static void read_bpf_program(struct kernel *kernel, u64 program)
{
	char *name = kernel_text(kernel, program, "bpf_ksym", "name");

	add_range(kernel, kernel_field(kernel, program, "bpf_ksym", "start"),
		  kernel_field(kernel, program, "bpf_ksym", "end"), name, "bpf");
	free(name);
}

static void read_trampoline(struct kernel *kernel, u64 operations)
{
	u64 start = kernel_field(kernel, operations, "ftrace_ops", "trampoline");
	u64 size = kernel_field(kernel, operations, "ftrace_ops", "trampoline_size");

	add_range(kernel, start, start + size, "ftrace_trampoline", "__builtin__ftrace");
}

void kernel_read_module_symbols(struct kernel *kernel)
{
	static const struct {
		const char *list, *structure, *link, *what;
		void (*read)(struct kernel *kernel, u64 address);
	} kinds[] = {
		{ "modules", "module", "list", "a module's symbols", read_module },
		{ "bpf_kallsyms", "bpf_ksym", "lnode", "a BPF program's name", read_bpf_program },
		{ "ftrace_ops_trampoline_list", "ftrace_ops", "list", "a trampoline's place",
		  read_trampoline },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		u64 head = kernel_symbol(kernel, kinds[i].list);
		struct addresses list;

		/* A kernel that was built without the feature has no such list. */
		if (!head)
			continue;
		list = kernel_list(kernel, head, kinds[i].structure, kinds[i].link);
		kernel_lost(kernel, kinds[i].what);
		array_for_each(address, &list.all) {
			kinds[i].read(kernel, *address);
			kernel_lost(kernel, kinds[i].what);
		}
		free(list.all.items);
	}
}
