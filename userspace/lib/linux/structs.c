// SPDX-License-Identifier: GPL-2.0
/* From vmcoreinfo to kallsyms, from there to BTF, and so to any structure. */
#include <stdarg.h>

#include "linux/kallsyms.h"
#include "linux/structs.h"

#define MAX_BTF_SIZE (UINT64_C(256) << 20)
/* Some events' print formats run to tens of kilobytes. */
#define MAX_STRING (UINT64_C(1) << 18)
/* PID_MAX_LIMIT: no list that we walk can be longer than the tasks'. */
#define MAX_LIST (1 << 22)

static void PRINTF_LIKE(2) fault(struct kernel *kernel, const char *format, ...)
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
	kernel->fault[0] = '\0';
	return true;
}

u64 kernel_symbol(const struct kernel *kernel, const char *name)
{
	array_for_each(symbol, &kernel->recording->kernel_symbols.table)
		if (!strcmp(symbol->name, name))
			return symbol->start;
	return 0;
}

u64 kernel_need_symbol(struct kernel *kernel, const char *name)
{
	u64 address = kernel_symbol(kernel, name);

	if (!address)
		fault(kernel, "the kernel has no symbol %s; it needs CONFIG_KALLSYMS_ALL", name);
	return address;
}

static const char *read_types(struct kernel *kernel)
{
	u64 start = kernel_symbol(kernel, "__start_BTF");
	u64 size = kernel_symbol(kernel, "__stop_BTF") - start;
	u8 *btf;

	if (!start || size > MAX_BTF_SIZE)
		return "the kernel lacks CONFIG_DEBUG_INFO_BTF or CONFIG_KALLSYMS_ALL; use crash with the kernel's debuginfo";
	btf = xzalloc(size);
	if (memory_read(kernel->memory, start, btf, size))
		kernel->types = types_create((struct bytes){ btf, size });
	free(btf);
	return kernel->types ? NULL : "the kernel's BTF is damaged, or " LIKELY_CAUSE;
}

/* Past these a symbol would otherwise run on, over whatever comes next. */
static void close_sections(struct symbols *symbols)
{
	array_for_each(symbol, &symbols->table)
		if (!strcmp(symbol->name, "_end") || !strcmp(symbol->name, "_etext") ||
		    !strcmp(symbol->name, "_einittext") ||
		    symbol == &symbols->table.items[symbols->table.count - 1])
			symbol->end = symbol->start;
}

bool kernel_open(struct kernel *kernel, struct recording *recording, struct dump *dump)
{
	const char *problem = kallsyms_read(dump, &recording->kernel_symbols);

	*kernel = (struct kernel){ .recording = recording, .memory = dump_virtual(dump) };
	close_sections(&recording->kernel_symbols);
	if (!problem)
		problem = read_types(kernel);
	if (problem)
		recording_miss(recording, "cannot read ftrace: %s", problem);
	return !problem;
}

void kernel_close(struct kernel *kernel)
{
	types_destroy(kernel->types);
}

bool kernel_has(struct kernel *kernel, const char *structure, const char *path)
{
	return types_member(kernel->types, structure, path).exists;
}

static struct member need_member(struct kernel *kernel, const char *structure, const char *path)
{
	struct member member = types_member(kernel->types, structure, path);

	if (!member.exists)
		fault(kernel, "this kernel's struct %s has no %s; try a newer ptconvert", structure,
		      path);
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
	fault(kernel, LIKELY_CAUSE);
	return 0;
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

static char *read_string(struct kernel *kernel, u64 address, size_t limit)
{
	size_t size = 64, found;
	char *text = NULL;

	for (;; size *= 4) {
		size = min_u64(size, limit);
		text = must(realloc(text, size + 1));
		found = kernel->memory->read(kernel->memory, address, text, size);
		text[found] = '\0';
		if (strlen(text) < found || found == limit)
			return text;
		if (found < size) {
			fault(kernel, LIKELY_CAUSE);
			text[0] = '\0';
			return text;
		}
	}
}

char *kernel_string(struct kernel *kernel, u64 address)
{
	return read_string(kernel, address, MAX_STRING);
}

char *kernel_text(struct kernel *kernel, u64 address, const char *structure, const char *path)
{
	struct member member = need_member(kernel, structure, path);

	if (member.is_array)
		return read_string(kernel, address + member.offset,
				   min_u64(member.size, MAX_STRING));
	return kernel_string(kernel, kernel_field(kernel, address, structure, path));
}

/* A list's two pointers; a node counts only if it points back the way we came. */
enum direction {
	FORWARD,
	BACKWARD
};

static bool walk(struct kernel *kernel, u64 head, enum direction direction, u64 offset,
		 struct addresses *found)
{
	u64 links[2], previous = head, node;

	if (!memory_read(kernel->memory, head, links, sizeof(links)))
		return false;
	for (node = links[direction]; node != head; previous = node, node = links[direction]) {
		if (found->all.count == MAX_LIST ||
		    !memory_read(kernel->memory, node, links, sizeof(links)) ||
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
	fault(kernel, "its list is broken; the kernel was changing it, or " LIKELY_CAUSE);
	walk(kernel, head, BACKWARD, link.offset, &back);
	while (back.all.count--) {
		u64 address = back.all.items[back.all.count];

		if (!front.all.count || address != front.all.items[front.all.count - 1])
			*array_push(&front.all) = address;
	}
	free(back.all.items);
	return front;
}
