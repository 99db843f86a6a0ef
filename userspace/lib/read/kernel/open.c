// SPDX-License-Identifier: GPL-2.0
/*
 * Finding a crashed kernel's symbols and types.  vmcoreinfo leads to kallsyms, and
 * kallsyms leads to BTF.  What the dump lacks is taken from the files that the user gave.
 */
#include "base/message.h"
#include "binary/symbol_list.h"
#include "read/kernel/kallsyms.h"
#include "read/kernel/structs.h"
#include "read/kernel/vmlinux.h"

#define MAX_BTF_SIZE (UINT64_C(256) << 20)

#define GIVE_FILES "give its vmlinux with --vmlinux, or its System.map with --kallsyms"

static bool refuse_other_kernel(const struct kernel *kernel, const char *path)
{
	struct bytes release = dump_info_text(kernel->dump, "OSRELEASE");

	complain("%s: it is of another kernel than %s, which ran %.*s; give that one's", path,
		 kernel->recording->name, (int)release.size, (const char *)release.data);
	return false;
}

/*
 * Check the symbols from @path against a few whose addresses vmcoreinfo has, which lie far
 * apart.  Complains and returns false if any differs.
 */
static bool agrees_with_dump(const struct kernel *kernel, const char *path)
{
	static const char *const names[] = { "init_uts_ns", "init_top_pgt", "swapper_pg_dir", "prb",
					     "clear_seq" };
	char key[32];
	u64 address;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		u64 given = kernel_symbol(kernel, names[i]);

		snprintf(key, sizeof(key), "SYMBOL(%s)", names[i]);
		if (given && dump_info(kernel->dump, key, 16, &address) && address != given)
			return refuse_other_kernel(kernel, path);
	}
	return true;
}

static bool has_variables(const struct kernel *kernel)
{
	return kernel_symbol(kernel, "init_task");
}

/*
 * Read the kernel's symbols, from the dump or else from @files.  If they are not enough,
 * set @problem to the reason, which the caller frees.  Complains and returns false if a
 * file is unusable.
 */
static bool read_symbols(struct kernel *kernel, const struct kernel_files *files, char **problem)
{
	struct symbols *symbols = &kernel->recording->kernel_symbols, given = {};
	enum kallsyms_result result = kallsyms_read(kernel->dump, symbols);
	const char *path = files->vmlinux;
	u64 code = 0;

	if (result == KALLSYMS_WHOLE && has_variables(kernel))
		return true;
	dump_info(kernel->dump, "SYMBOL(_stext)", 16, &code);
	if (!path || !vmlinux_read_symbols(path, &given, code)) {
		symbols_release(&given);
		path = files->kallsyms;
		if (path && !symbol_list_load(&given, path, code)) {
			symbols_release(&given);
			return false;
		}
	}
	if (path) {
		symbols_release(symbols);
		*symbols = given;
		if (!has_variables(kernel))
			*problem = xasprintf("%s lists no variables; " GIVE_FILES, path);
		return agrees_with_dump(kernel, path);
	}

	if (result == KALLSYMS_WHOLE)
		*problem = xstrdup("the kernel lacks CONFIG_KALLSYMS_ALL; " GIVE_FILES);
	else if (result == KALLSYMS_NOT_FOUND)
		*problem = xstrdup(
			"the kernel lacks CONFIG_KALLSYMS, or the dump is cut short or corrupt; " GIVE_FILES);
	else
		*problem = xasprintf("the kernel's symbols are unreadable: %s; or " GIVE_FILES,
				     dump_failure_reason(kernel->dump));
	return true;
}

/* Set kernel->types from the BTF in the dump.  Returns NULL, or the reason for failing. */
static const char *read_btf(struct kernel *kernel)
{
	u64 start = kernel_symbol(kernel, "__start_BTF");
	u64 size = kernel_symbol(kernel, "__stop_BTF") - start;
	const char *problem = "its BTF is corrupt";
	u8 *btf;

	if (!start || size > MAX_BTF_SIZE)
		return "it lacks CONFIG_DEBUG_INFO_BTF";
	btf = xzalloc(size);
	if (memory_read(kernel->memory, start, btf, size))
		kernel->types = types_from_btf((struct bytes){ btf, size });
	else
		problem = dump_failure_reason(kernel->dump);
	free(btf);
	return kernel->types ? NULL : problem;
}

static bool read_types(struct kernel *kernel, const char *vmlinux, char **problem)
{
	const char *why = read_btf(kernel);

	if (why && vmlinux) {
		kernel->types = vmlinux_read_types(&kernel->recording->binaries, vmlinux);
		return kernel->types;
	}
	if (why)
		*problem = xasprintf(
			"the kernel's types are unknown (%s); give its vmlinux, with debuginfo, with --vmlinux",
			why);
	return true;
}

/*
 * Give a size of 0 to the symbols that mark the end of a section, and to the last symbol.
 * Otherwise they would name whatever lies after them.
 */
static void end_section_markers(struct symbols *symbols)
{
	struct symbol *last = symbols->table.items;

	array_for_each(symbol, &symbols->table) {
		if (!strcmp(symbol->name, "_end") || !strcmp(symbol->name, "_etext") ||
		    !strcmp(symbol->name, "_einittext"))
			symbol->end = symbol->start;
		if (symbol->start >= last->start)
			last = symbol;
	}
	if (last)
		last->end = last->start;
}

/* Count CPUs from the mask, since in some kernels nr_cpu_ids is a constant with no symbol. */
static void find_cpus(struct kernel *kernel)
{
	u64 mask = kernel_need_symbol(kernel, "__cpu_possible_mask");
	u64 size = types_member(kernel->types, "cpumask", "bits").size;

	for (u32 cpu = 0; cpu < min_u64(8 * size, MAX_CPUS); cpu++)
		if (kernel_number(kernel, mask + cpu / 8, 1) >> cpu % 8 & 1)
			kernel->nr_cpus = cpu + 1;
	kernel->cpu_offsets = kernel_symbol(kernel, "__per_cpu_offset");
	kernel_lost(kernel, "which CPUs there were");
}

static void find_linear_maps(struct kernel *kernel)
{
	u64 base;

	if (memory_read(kernel->memory, kernel_symbol(kernel, "page_offset_base"), &base,
			sizeof(base)))
		dump_set_direct_map(kernel->dump, base);
	dump_set_image_end(kernel->dump, kernel_symbol(kernel, "_end"));
}

bool kernel_open(struct kernel *kernel, struct recording *recording, struct dump *dump,
		 const struct kernel_files *files)
{
	char *problem = NULL;
	bool usable;

	*kernel = (struct kernel){ recording, dump, dump_virtual(dump) };
	if (files->vmlinux &&
	    vmlinux_id_differs(files->vmlinux, build_id_of_text(dump_info_text(dump, "BUILD-ID"))))
		return refuse_other_kernel(kernel, files->vmlinux);
	usable = read_symbols(kernel, files, &problem) &&
		 (problem || read_types(kernel, files->vmlinux, &problem));
	end_section_markers(&recording->kernel_symbols);
	find_linear_maps(kernel);
	if (kernel->types)
		find_cpus(kernel);
	if (usable && problem)
		recording_miss(recording, "cannot read ftrace: %s", problem);
	free(problem);
	return usable;
}

void kernel_close(struct kernel *kernel)
{
	types_destroy(kernel->types);
	boot_move_release(&kernel->move);
}
