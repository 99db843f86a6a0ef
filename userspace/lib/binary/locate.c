// SPDX-License-Identifier: GPL-2.0
/*
 * Opening the files that a trace ran through.  PT records only which way each branch went,
 * so decoding with the wrong code gives a plausible but false path.  A file whose build-id
 * differs from the recorded one is therefore refused.
 */
#include <errno.h>
#include <unistd.h>

#include "base/message.h"
#include "binary/containers.h"
#include "binary/debug_file.h"
#include "binary/debuginfo.h"
#include "binary/elfsymbols.h"
#include "binary/locate.h"
#include "binary/search_path.h"

struct code_search {
	struct attempt attempt;
	const struct build_id *id; /* the one wanted; any file will do if it is unknown */
};

static bool is_wanted(Elf *elf, const struct build_id *wanted)
{
	struct build_id id = build_id_of_elf(elf);

	return elf_kind(elf) == ELF_K_ELF && (!wanted->size || build_id_matches(&id, wanted));
}

/* A separate debug file has the right build-id too, but holds no code. */
static bool try_code(void *context, const char *path)
{
	struct code_search *search = context;
	struct attempt *attempt = &search->attempt;

	if (!attempt_open(attempt, path))
		return false;
	if (!is_wanted(attempt->elf, search->id))
		return attempt_refuse(attempt, "is a different file");
	if (elf_find_section(attempt->elf, ".text", SHT_NOBITS, NULL))
		return attempt_refuse(attempt, NULL);
	return attempt_accept(attempt);
}

static void set_elf(struct binary *binary, Elf *elf)
{
	binary->elf = elf;
	binary->contents = elf_contents(elf);
}

static void set_found_file(struct binary *binary, const struct attempt *attempt)
{
	set_elf(binary, attempt->elf);
	binary->found_path = attempt->path;
}

static bool search_vdsos(const struct binaries *binaries, struct binary *binary)
{
	elf_version(EV_CURRENT);
	array_for_each(vdso, &binaries->vdsos) {
		Elf *elf = elf_memory((char *)vdso->data, vdso->size);

		if (is_wanted(elf, &binary->id)) {
			set_elf(binary, elf);
			return true;
		}
		elf_end(elf);
	}
	return false;
}

static char *describe_problem(const struct binary *binary, const struct attempt *attempt)
{
	const char *obstacle = binary->id.size ? containers_obstacle() : NULL;
	char id[BUILD_ID_TEXT_SIZE];
	struct text text;
	FILE *file = text_open(&text);

	fputs(binary->path, file);
	if (binary->id.size)
		fprintf(file, " (build-id %s)", build_id_text(&binary->id, id));
	if (attempt->lacks_memory) {
		fputs(" does not fit in memory; " MEMORY_ADVICE, file);
		return text_close(&text);
	}
	fputs(" was not found", file);
	if (attempt->refused)
		fprintf(file, ", and %s", attempt->refused);
	if (binary->path[0] == '/')
		fputs("; give --sysroot a directory that has it, or --elf the file", file);
	if (binary->path[0] == '/' && obstacle)
		fprintf(file, " (%s)", obstacle);
	return text_close(&text);
}

bool binary_load(struct binaries *binaries, struct binary *binary)
{
	struct code_search search = { .id = &binary->id };

	if (binary->searched)
		return binary->elf;
	binary->searched = true;
	if (!strcmp(binary->path, VDSO_NAME) && search_vdsos(binaries, binary))
		return true;
	if (search_path_find_binary(binaries, binary, try_code, &search)) {
		set_found_file(binary, &search.attempt);
	} else {
		binary->problem = describe_problem(binary, &search.attempt);
		binary->brief_problem = xasprintf("it ran code of %s, which is missing",
						  binary->path);
		table_put(&binaries->by_problem, (uintptr_t)binary->problem, binary);
	}
	free(search.attempt.refused);
	return binary->elf;
}

const struct symbols *binary_symbols(struct binaries *binaries, struct binary *binary)
{
	if (!binary->symbols_read) {
		debug_file_find(binaries, binary);
		if (binaries->wants_lines)
			binary_prepare_dwarf(binary);
		elf_read_symbols(binary);
	}
	binary->symbols_read = true;
	return &binary->symbols;
}

static void place_binary(struct binaries *binaries, struct binary *binary, u64 base)
{
	u64 bias = base - elf_first_address(binary->elf);
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
			*array_push(&binaries->placed) = (struct mapping){
				.start = segment.p_vaddr + bias,
				.end = segment.p_vaddr + bias + segment.p_filesz,
				.offset = segment.p_offset,
				.binary = binary,
			};
}

/* Cut ":BASE" off @argument and parse it, unless the whole of @argument names a file. */
static bool split_base(char *argument, u64 *base)
{
	char *end, *colon = strrchr(argument, ':');

	if (!colon || !colon[1] || !access(argument, F_OK))
		return false;
	*base = strtoull(colon + 1, &end, 0);
	if (!*end)
		*colon = '\0';
	return !*end;
}

struct binary *binaries_add_file(struct binaries *binaries, const char *path)
{
	struct attempt attempt = {};
	struct binary *binary;

	if (!attempt_open(&attempt, path)) {
		if (attempt.lacks_memory)
			out_of_memory();
		free(attempt.refused);
		return NULL;
	}
	binary = xzalloc(sizeof(*binary));
	*binary = (struct binary){ .path = xstrdup(path),
				   .id = build_id_of_elf(attempt.elf),
				   .searched = true };
	attempt_accept(&attempt);
	set_found_file(binary, &attempt);
	*array_push(&binaries->given) = binary;
	return binary;
}

bool binaries_add_elf_option(struct binaries *binaries, const char *argument)
{
	char *path = xstrdup(argument);
	struct binary *binary;
	bool has_base;
	u64 base;

	has_base = split_base(path, &base);
	binary = binaries_add_file(binaries, path);
	if (!binary)
		complain("%s: %s; give --elf a program or a library", path,
			 access(path, R_OK) ? strerror(errno) : "not an ELF file");
	else if (has_base)
		place_binary(binaries, binary, base);
	free(path);
	return binary;
}
