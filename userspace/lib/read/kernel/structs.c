// SPDX-License-Identifier: GPL-2.0
/* Reading any of a kernel's structures, by the names of its members. */
#include <stdarg.h>

#include "binary/symbol_list.h"
#include "read/kernel/structs.h"

/* Some events' print formats run to tens of kilobytes. */
#define MAX_STRING (UINT64_C(1) << 18)

/* The limit of kernel_afford().  A machine with a million threads takes under half of it. */
#define MAX_TABLES_MIB 256

/* What kernel_afford() is charged for a string, besides its text. */
#define STRING_COST 48

void kernel_fault(struct kernel *kernel, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (!kernel->fault[0])
		vsnprintf(kernel->fault, sizeof(kernel->fault), format, arguments);
	va_end(arguments);
}

bool kernel_lost(struct kernel *kernel, const char *what)
{
	if (!kernel->fault[0])
		return false;
	recording_miss(kernel->recording, "cannot read %s: %s", what, kernel->fault);
	kernel_clear_fault(kernel);
	return true;
}

bool kernel_afford(struct kernel *kernel, u64 size)
{
	kernel->spent += size;
	if (kernel->spent >> 20 < MAX_TABLES_MIB)
		return true;
	kernel_fault(kernel,
		     "the kernel's lists and strings come to over %d MiB, so they are corrupt",
		     MAX_TABLES_MIB);
	return false;
}

u64 kernel_symbol(const struct kernel *kernel, const char *name)
{
	return symbols_address(&kernel->recording->kernel_symbols, name);
}

u64 kernel_need_symbol(struct kernel *kernel, const char *name)
{
	u64 address = kernel_symbol(kernel, name);

	if (!address)
		kernel_fault(kernel, "the kernel has no symbol %s; try a newer ptconvert", name);
	return address;
}

bool kernel_enumerator(const struct kernel *kernel, const char *name, u64 *value)
{
	return kernel->types->enumerator(kernel->types, name, value);
}

bool kernel_has(struct kernel *kernel, const char *structure, const char *path)
{
	return types_member(kernel->types, structure, path).exists;
}

static struct member need_member(struct kernel *kernel, const char *structure, const char *path)
{
	struct member member = types_member(kernel->types, structure, path);

	if (!member.exists)
		kernel_fault(kernel, "this kernel's struct %s has no %s; try a newer ptconvert",
			     structure, path);
	return member;
}

u64 kernel_offset(struct kernel *kernel, const char *structure, const char *path)
{
	return need_member(kernel, structure, path).offset;
}

u64 kernel_number(struct kernel *kernel, u64 address, size_t size)
{
	u64 value = 0;

	if (memory_read(kernel->memory, address, &value, min_u64(size, sizeof(value))))
		return value;
	kernel_fault(kernel, "%s", dump_failure_reason(kernel->dump));
	return 0;
}

u64 kernel_per_cpu(struct kernel *kernel, u64 address, u32 cpu)
{
	/* A kernel for one CPU has plain variables. */
	if (!kernel->cpu_offsets)
		return address;
	return address +
	       kernel_number(kernel, kernel->cpu_offsets + cpu * sizeof(u64), sizeof(u64));
}

u64 kernel_field(struct kernel *kernel, u64 address, const char *structure, const char *path)
{
	struct member member = need_member(kernel, structure, path);
	u64 value;

	if (!member.exists)
		return 0;
	if (!member.bits || member.bits >= 64)
		return kernel_number(kernel, address + member.offset, member.size);
	value = kernel_number(kernel, address + member.offset,
			      (member.bit_offset + member.bits + 7) / 8);
	return (value >> member.bit_offset) & ((UINT64_C(1) << member.bits) - 1);
}

char *kernel_chars(struct kernel *kernel, u64 address, size_t limit)
{
	size_t size = 64, found;
	char *text = NULL;

	if (!kernel_afford(kernel, STRING_COST))
		return xstrdup("");
	for (;; size *= 4) {
		size = min_u64(size, limit);
		text = must(realloc(text, size + 1));
		found = kernel->memory->read(kernel->memory, address, text, size);
		text[found] = '\0';
		if (strlen(text) < found || found == limit) {
			kernel->spent += strlen(text);
			return must(realloc(text, strlen(text) + 1));
		}
		if (found < size) {
			kernel_fault(kernel, "%s", dump_failure_reason(kernel->dump));
			text[0] = '\0';
			return text;
		}
	}
}

char *kernel_string(struct kernel *kernel, u64 address)
{
	return kernel_chars(kernel, address, MAX_STRING);
}

char *kernel_text(struct kernel *kernel, u64 address, const char *structure, const char *path)
{
	struct member member = need_member(kernel, structure, path);

	if (member.is_array)
		return kernel_chars(kernel, address + member.offset,
				    min_u64(member.size, MAX_STRING));
	return kernel_string(kernel, kernel_field(kernel, address, structure, path));
}

/* The indexes of "next" and "prev" in a struct list_head. */
enum direction {
	FORWARD,
	BACKWARD
};

static bool read_links(struct kernel *kernel, u64 node, u64 *links)
{
	if (memory_read(kernel->memory, node, links, 2 * sizeof(u64)))
		return true;
	kernel_fault(kernel, "%s", dump_failure_reason(kernel->dump));
	return false;
}

/*
 * Follow the list one way, and add each node less @offset to @found.  A node counts only
 * if it points back to the one before.  Returns whether the walk came round to @head.
 */
static bool walk(struct kernel *kernel, u64 head, enum direction direction, u64 offset,
		 struct addresses *found)
{
	u64 links[2], previous = head, node;

	if (!read_links(kernel, head, links))
		return false;
	for (node = links[direction]; node != head; previous = node, node = links[direction]) {
		if (!kernel_afford(kernel, KERNEL_STEP_COST) || !read_links(kernel, node, links) ||
		    links[!direction] != previous)
			return false;
		*array_push(&found->all) = node - offset;
	}
	return true;
}

struct addresses kernel_list(struct kernel *kernel, u64 head, const char *structure,
			     const char *member)
{
	struct member link = need_member(kernel, structure, member);
	struct addresses front = {}, back = {};

	if (!link.exists || walk(kernel, head, FORWARD, link.offset, &front))
		return front;
	kernel_fault(kernel, "its list is broken; the kernel was changing it, or it is corrupt");
	walk(kernel, head, BACKWARD, link.offset, &back);
	while (back.all.count--) {
		u64 address = back.all.items[back.all.count];

		if (!front.all.count || address != front.all.items[front.all.count - 1])
			*array_push(&front.all) = address;
	}
	free(back.all.items);
	return front;
}
