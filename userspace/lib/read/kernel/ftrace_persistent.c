// SPDX-License-Identifier: GPL-2.0
/* Setting apart the events that an instance in reserved memory has kept from an earlier boot. */
#include "read/kernel/readers.h"
#include "recording/previous_boot.h"

#define INSTANCE "trace_array"
#define ENTRY "trace_mod_entry"

/* The kernel's scratch area has room for about a hundred. */
#define MAX_MODULES 4096

/* Move @buffer's pages from an earlier boot to a buffer of @previous. */
static void move_pages(struct ftrace_buffer *buffer, struct ftrace *previous)
{
	struct ftrace_buffer *old = ftrace_add_buffer(previous, buffer->name, buffer->clock,
						      buffer->page_size);
	size_t kept_cpus = 0;

	array_for_each(cpu, &buffer->cpus) {
		struct ftrace_cpu moved = { cpu->cpu };
		size_t kept = 0;

		array_for_each(page, &cpu->pages) {
			if (page->is_inherited)
				*array_push(&moved.pages) = *page;
			else
				cpu->pages.items[kept++] = *page;
		}
		cpu->pages.count = kept;
		if (moved.pages.count)
			*array_push(&old->cpus) = moved;
		if (kept)
			buffer->cpus.items[kept_cpus++] = *cpu;
		else
			free(cpu->pages.items);
	}
	buffer->cpus.count = kept_cpus;
}

static bool has_inherited_pages(const struct ftrace_buffer *buffer)
{
	array_for_each(cpu, &buffer->cpus)
		array_for_each(page, &cpu->pages)
			if (page->is_inherited)
				return true;
	return false;
}

/* Where the code of the module @name begins in this boot, or 0.  Code is its first region. */
static u64 find_module(struct kernel *kernel, const struct addresses *modules, const char *name)
{
	array_for_each(module, &modules->all) {
		char *other = kernel_text(kernel, *module, "module", "name");
		bool found = !strcmp(name, other);

		free(other);
		if (found)
			return kernel_field(kernel,
					    *module + kernel_offset(kernel, "module", "mem"),
					    "module_memory", "base");
	}
	return 0;
}

/* From Linux 6.15 on, the reserved memory lists the modules of the boot that wrote the events. */
static void read_modules(struct kernel *kernel, u64 instance, struct boot_move *move)
{
	u64 scratch = kernel_field(kernel, instance, INSTANCE, "scratch");
	u64 count = scratch ? kernel_field(kernel, scratch, "trace_scratch", "nr_entries") : 0;
	u64 entry = scratch + kernel_offset(kernel, "trace_scratch", "entries");
	struct member name = types_member(kernel->types, ENTRY, "mod_name");
	struct addresses modules = kernel_list(kernel, kernel_need_symbol(kernel, "modules"),
					       "module", "list");

	move->is_known &= scratch && kernel_field(kernel, scratch, "trace_scratch", "text_addr");
	for (u64 i = 0; i < min_u64(count, MAX_MODULES) && !kernel->fault[0]; i++) {
		struct moved_module module = { kernel_text(kernel, entry, ENTRY, "mod_name"),
					       kernel_field(kernel, entry, ENTRY, "mod_addr") };

		module.now = find_module(kernel, &modules, module.name);
		if (module.then)
			*array_push(&move->modules) = module;
		else
			free(module.name);
		entry += align_up(name.offset + name.size, sizeof(u64));
	}
	free(modules.all.items);
}

/* Linux 6.12 measures the move at a function and at a variable.  One kernel moves as a whole. */
static struct boot_move read_move(struct kernel *kernel, u64 instance)
{
	struct boot_move move = { .distance = kernel_field(kernel, instance, INSTANCE,
							   "text_delta") };

	move.is_known = true;
	if (kernel_has(kernel, INSTANCE, "data_delta"))
		move.is_other_kernel = move.distance % PAGE_BYTES ||
				       move.distance != kernel_field(kernel, instance, INSTANCE,
								     "data_delta");
	move.is_known &= !kernel_lost(kernel, "where the kernel was in the boot before");
	if (kernel_has(kernel, INSTANCE, "scratch"))
		read_modules(kernel, instance, &move);
	kernel_lost(kernel, "the modules of the boot before");
	return move;
}

void kernel_set_apart(struct kernel *kernel, u64 instance, struct ftrace_buffer *buffer)
{
	struct ftrace *previous;
	struct boot_move move;

	if (!has_inherited_pages(buffer))
		return;
	move = read_move(kernel, instance);
	kernel->move.is_other_kernel |= move.is_other_kernel;
	if (move.is_known && !kernel->moves++) {
		kernel->move = move;
	} else {
		/* Two instances may each have kept another boot, and no symbols suit both. */
		kernel->move.is_known &= !move.is_known || move.distance == kernel->move.distance;
		boot_move_release(&move);
	}
	previous = &previous_boot_of(kernel->recording)->ftrace;
	/* Viewers take the layout of pages from the top buffer. */
	if (!previous->buffers.count)
		ftrace_add_buffer(previous, "", buffer->clock, buffer->page_size);
	move_pages(buffer, previous);
}
