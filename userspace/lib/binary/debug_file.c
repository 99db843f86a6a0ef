// SPDX-License-Identifier: GPL-2.0
/* Another build's debug file gives plausible but false names and lines, so each one is checked. */
#include <elfutils/libdwelf.h>
#include <libdeflate.h>

#include "base/file.h"
#include "binary/debug_file.h"
#include "binary/dwarf_file.h"
#include "binary/search_path.h"

#define CUT_SHORT "is cut short"

struct debug_search {
	struct attempt attempt;
	struct binaries *binaries;
	struct binary *binary;
	struct build_id id;
	const char *link; /* the name in .gnu_debuglink, or NULL */
	GElf_Word sum; /* the CRC that it gives */
};

/* A supplied file is tried in every search, so it is no fault of its own to be the wrong one. */
bool debug_file_refuse(const struct binaries *binaries, struct attempt *attempt)
{
	bool is_supplied = unpacked_name(&binaries->unpacked, attempt->path) != attempt->path;

	array_for_each(given, &binaries->given)
		is_supplied |= !strcmp((*given)->path, attempt->path);
	if (is_supplied)
		return attempt_refuse(attempt, NULL);
	return attempt_refuse(attempt,
			      elf_is_cut_short(attempt->elf) ? CUT_SHORT : "is of another build");
}

/* Build-ids decide if both files have one.  Otherwise the CRC does, as it does for gdb. */
static bool is_same_build(const struct debug_search *search, Elf *elf)
{
	struct build_id id = build_id_of_elf(elf);
	struct bytes contents = elf_contents(elf);

	if (id.size && search->id.size)
		return build_id_matches(&id, &search->id);
	return search->link && libdeflate_crc32(0, contents.data, contents.size) == search->sum;
}

static void take_debug_file(struct binary *binary, struct attempt *attempt)
{
	attempt_accept(attempt);
	elf_end(binary->debug_elf);
	free(binary->debug_path);
	binary->debug_elf = attempt->elf;
	binary->debug_path = attempt->path;
}

/* A file with only symbols is taken, but the search goes on for one with DWARF. */
static bool try_debug_file(void *context, const char *path)
{
	struct debug_search *search = context;
	struct attempt *attempt = &search->attempt;
	struct binary *binary = search->binary;
	bool has_dwarf;

	if ((binary->found_path && file_is_same(path, binary->found_path)) ||
	    !attempt_open(attempt, path))
		return false;
	if (!is_same_build(search, attempt->elf))
		return debug_file_refuse(search->binaries, attempt);
	if (elf_is_cut_short(attempt->elf))
		return attempt_refuse(attempt, CUT_SHORT);
	has_dwarf = elf_has_dwarf(attempt->elf);
	if (!has_dwarf &&
	    (binary->debug_elf || !elf_find_section(attempt->elf, ".symtab", SHT_SYMTAB, NULL)))
		return attempt_refuse(attempt, NULL);
	take_debug_file(binary, attempt);
	return has_dwarf;
}

void debug_file_find(struct binaries *binaries, struct binary *binary)
{
	struct debug_search search = { {}, binaries, binary, build_id_of_elf(binary->elf) };

	search.link = dwelf_elf_gnu_debuglink(binary->elf, &search.sum);
	if (elf_has_dwarf(binary->elf) || (!search.id.size && !search.link))
		return;
	if (!search_path_find_debug_file(binaries, binary, &search.id, search.link, try_debug_file,
					 &search)) {
		if (search.attempt.lacks_memory)
			binary->lacks_memory = true;
		else if (search.attempt.refused)
			binary_note_problem(binary, "%s; give --elf the right debug file",
					    search.attempt.refused);
		else if (elf_is_cut_short(binary->elf) && binary->found_path)
			binary_note_problem(binary, "%s is cut short; get a whole copy",
					    binary->found_path);
	}
	free(search.attempt.refused);
}

/* The name of a file of dwz's, and the checksum that tells it from others. */
struct shared_link {
	struct bytes name;
	struct build_id id;
};

static struct bytes take_string(struct bytes *from)
{
	struct bytes string =
		bytes_take(from, from->size ? strnlen((const char *)from->data, from->size) : 0);

	bytes_take(from, 1);
	return string;
}

/* "dwz -5" writes .debug_sup, in both files, in place of .gnu_debugaltlink and a build-id. */
static struct shared_link read_link(Elf *elf)
{
	struct shared_link link = {};
	struct bytes section;

	if (elf_find_section(elf, ".gnu_debugaltlink", SHT_PROGBITS, &section)) {
		link.name = take_string(&section);
		link.id = build_id_of_bytes(section);
	} else if (elf_find_section(elf, ".debug_sup", SHT_PROGBITS, &section)) {
		/* A version and a flag come before the name, and a length before the checksum. */
		bytes_take(&section, sizeof(u16) + sizeof(u8));
		link.name = take_string(&section);
		bytes_take(&section, sizeof(u8));
		link.id = build_id_of_bytes(section);
	}
	return link;
}

static bool try_shared_file(void *context, const char *path)
{
	struct debug_search *search = context;
	struct attempt *attempt = &search->attempt;
	struct shared_link own;

	if (!attempt_open(attempt, path))
		return false;
	own = read_link(attempt->elf);
	if (!own.id.size)
		own.id = build_id_of_elf(attempt->elf);
	if (!own.name.size && build_id_matches(&own.id, &search->id))
		return attempt_accept(attempt);
	return debug_file_refuse(search->binaries, attempt);
}

struct attempt debug_file_find_shared(struct binaries *binaries, struct binary *binary, Elf *elf)
{
	struct shared_link link = read_link(elf);
	struct debug_search search = { {}, binaries, binary, link.id };
	char *name = bytes_to_text(link.name);

	if (*name &&
	    !search_path_find_part(binaries, binary, &link.id, name, try_shared_file, &search))
		debug_file_note_missing(binary, name, &search.attempt);
	free(search.attempt.refused);
	free(name);
	return (struct attempt){ search.attempt.path, search.attempt.elf };
}

void debug_file_note_missing(struct binary *binary, const char *name, const struct attempt *attempt)
{
	if (attempt->lacks_memory)
		binary->lacks_memory = true;
	else
		binary_note_problem(
			binary,
			"a part of it is in %s, which was not found%s%s; give --elf that file",
			name, attempt->refused ? ", and " : "", attempt->refused ?: "");
}
