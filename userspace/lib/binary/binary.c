// SPDX-License-Identifier: GPL-2.0
/* The list of the ELF files that a recording names. */
#include <search.h>

#include "base/parallel.h"
#include "binary/binary.h"
#include "binary/debuginfo.h"

#define DELETED " (deleted)"

bool binary_may_equal(const struct binary *a, const struct binary *b)
{
	if (!a || !b)
		return a == b;
	return a->id.size && b->id.size ? build_id_equal(&a->id, &b->id) :
					  !strcmp(a->path, b->path);
}

const char *binary_name(const struct binary *binary)
{
	const char *slash = strrchr(binary->path, '/');

	return slash ? slash + 1 : binary->path;
}

static int compare_binaries(const void *a, const void *b)
{
	const struct binary *first = a, *second = b;
	int order = strcmp(first->path, second->path);

	return order ?: memcmp(&first->id, &second->id, sizeof(first->id));
}

struct binary *binaries_get(struct binaries *binaries, struct bytes path, const struct build_id *id)
{
	char *name = bytes_to_text(path);
	size_t length = strlen(name);
	struct binary *binary, **known;

	if (length > strlen(DELETED) && !strcmp(name + length - strlen(DELETED), DELETED))
		name[length - strlen(DELETED)] = '\0';
	/* perf calls anonymous memory "//anon", and the kernel uses names like "[heap]". */
	if ((name[0] != '/' || name[1] == '/') && strcmp(name, VDSO_NAME) != 0) {
		free(name);
		return NULL;
	}
	known = tfind(&(struct binary){ name, *id }, &binaries->by_name, compare_binaries);
	if (known) {
		free(name);
		return *known;
	}
	binary = xzalloc(sizeof(*binary));
	binary->path = name;
	binary->id = *id;
	*array_push(&binaries->all) = binary;
	must(tsearch(binary, &binaries->by_name, compare_binaries));
	return binary;
}

bool binary_is_memory(const struct binary *binary)
{
	static const char *const prefixes[] = { "/memfd:", "/dev/zero", "/dev/shm/", "/SYSV" };

	for (size_t i = 0; !binary->id.size && i < ARRAY_SIZE(prefixes); i++)
		if (!strncmp(binary->path, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

void binaries_add_vdso(struct binaries *binaries, struct bytes image)
{
	array_for_each(known, &binaries->vdsos)
		if (known->size == image.size && !memcmp(known->data, image.data, image.size))
			return;
	*array_push(&binaries->vdsos) = (struct bytes){ xmemdup(image.data, image.size),
							image.size };
}

const struct mapping *binaries_find_placed(const struct binaries *binaries, u64 address)
{
	array_for_each(mapping, &binaries->placed)
		if (address >= mapping->start && address < mapping->end)
			return mapping;
	return NULL;
}

struct binary *binaries_find_missing(const struct binaries *binaries, const char *problem)
{
	struct binary *binary;

	parallel_lock();
	binary = table_get(&binaries->by_problem, (uintptr_t)problem);
	parallel_unlock();
	return binary;
}

const char *binaries_brief_problem(const struct binaries *binaries, const char *problem)
{
	const struct binary *binary = binaries_find_missing(binaries, problem);

	return binary ? binary->brief_problem : problem;
}

void binary_note_problem(struct binary *binary, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (!binary->debug_problem)
		binary->debug_problem = xvasprintf(format, arguments);
	va_end(arguments);
}

static void destroy_binary(struct binary *binary)
{
	symbols_release(&binary->symbols);
	binary_release_dwarf(binary);
	table_release(&binary->found_lines, free);
	dwarf_cfi_end(binary->unwind_table);
	elf_end(binary->debug_elf);
	free(binary->debug_path);
	elf_end(binary->elf);
	free(binary->excerpt);
	free(binary->problem);
	free(binary->brief_problem);
	free(binary->debug_problem);
	free(binary->found_path);
	free(binary->path);
	free(binary);
}

static void free_nothing(void *binary UNUSED)
{
}

void binaries_release(struct binaries *binaries)
{
	tdestroy(binaries->by_name, free_nothing);
	table_release(&binaries->by_problem, NULL);
	array_for_each(binary, &binaries->all)
		destroy_binary(*binary);
	array_for_each(binary, &binaries->given)
		destroy_binary(*binary);
	array_for_each(vdso, &binaries->vdsos)
		free((void *)vdso->data);
	array_for_each(line, &binaries->lines) {
		free(line->function);
		free(line->file);
	}
	free(binaries->lines.items);
	free(binaries->all.items);
	free(binaries->given.items);
	free(binaries->placed.items);
	free(binaries->vdsos.items);
	free(binaries->dump_directory);
	unpacked_release(&binaries->unpacked);
}
