// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <errno.h>

#include "binary/debuginfo.h"
#include "binary/source_lines.h"

/* How deeply namespaces, types, functions and blocks may nest.  It bounds the recursion. */
#define MAX_NESTING 256

/* How many entries may lie between an inlined function and its name.  They could form a loop. */
#define MAX_LINKS 16

/* Call this right after libdw has failed. */
static void note_error(struct binary *binary)
{
	if (errno == ENOMEM)
		binary->lacks_memory = true;
	else
		binary_note_problem(binary, "libdw cannot read %s: %s; get another copy",
				    binary->dwarf_name, dwarf_errmsg(-1));
}

static bool covers(struct binary *binary, Dwarf_Die *die, u64 address)
{
	int result = dwarf_haspc(die, address);

	if (result < 0)
		note_error(binary);
	return result > 0;
}

/* Fill @unit with the compilation unit that covers @address, if there is one. */
static bool find_unit(struct binaries *binaries, struct binary *binary, u64 address,
		      Dwarf_Die *unit)
{
	Dwarf *dwarf = binary_dwarf(binaries, binary);
	Dwarf_CU *next = NULL;
	int result;

	if (!dwarf)
		return false;
	errno = 0;
	if (dwarf_addrdie(dwarf, address, unit))
		return true;
	/* clang writes no .debug_aranges, which dwarf_addrdie() needs. */
	while (!(result = dwarf_get_units(dwarf, next, &next, NULL, NULL, unit, NULL)))
		if (covers(binary, unit, address))
			return true;
	if (result < 0)
		note_error(binary);
	return false;
}

static struct source_line find_line(struct binary *binary, Dwarf_Die *unit, u64 address)
{
	struct source_line found = {};
	Dwarf_Lines *table;
	Dwarf_Line *line;
	size_t count;

	if (dwarf_getsrclines(unit, &table, &count) && dwarf_hasattr(unit, DW_AT_stmt_list))
		note_error(binary);
	line = dwarf_getsrc_die(unit, address);
	if (line && !dwarf_lineno(line, &found.line))
		found.file = dwarf_linesrc(line, NULL, NULL);
	return found;
}

struct source_line binary_source_line(struct binaries *binaries, struct binary *binary, u64 address)
{
	Dwarf_Die unit;

	return find_unit(binaries, binary, address, &unit) ? find_line(binary, &unit, address) :
							     (struct source_line){};
}

struct scope_walk {
	struct binary *binary;
	u64 address;
	struct scopes *scopes;
};

/*
 * Returns whether anything in @parent covers the address.  A function may be described inside a
 * namespace, a type or another function, none of which covers it.  dwarf_getscopes() misses those,
 * and fails for a function that was inlined from another unit, as after dwz or LTO.
 */
/* NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds it */
static bool walk_scopes(struct scope_walk *walk, Dwarf_Die *parent, bool is_in_function, int depth)
{
	Dwarf_Die die;
	int result;

	if (depth == MAX_NESTING)
		return false;
	for (result = dwarf_child(parent, &die); !result; result = dwarf_siblingof(&die, &die)) {
		if (covers(walk->binary, &die, walk->address)) {
			walk_scopes(walk, &die, true, depth + 1);
			*array_push(&walk->scopes->dies) = die;
			return true;
		}
		if (!is_in_function && dwarf_tag(&die) != DW_TAG_inlined_subroutine &&
		    walk_scopes(walk, &die, false, depth + 1))
			return true;
	}
	if (result < 0)
		note_error(walk->binary);
	return false;
}

/* Move @die to the entry that it is an instance or the definition of, if there is one. */
static bool follow_origin(Dwarf_Die *die)
{
	Dwarf_Attribute link;

	return (dwarf_attr(die, DW_AT_abstract_origin, &link) ||
		dwarf_attr(die, DW_AT_specification, &link)) &&
	       debuginfo_follow(&link, die);
}

static const char *name_of(Dwarf_Die die)
{
	const char *linkage_name, *name = NULL;
	int links = 0;

	do {
		linkage_name = debuginfo_text(&die, DW_AT_linkage_name);
		name = name ?: debuginfo_text(&die, DW_AT_name);
	} while (!linkage_name && links++ < MAX_LINKS && follow_origin(&die));
	return (linkage_name ?: name) ?: "?";
}

static struct source_line find_caller(Dwarf_Die *unit, Dwarf_Die *inlined)
{
	struct source_line caller = { .line = (int)debuginfo_number(inlined, DW_AT_call_line) };
	Dwarf_Files *files;

	if (!dwarf_getsrcfiles(unit, &files, NULL))
		caller.file = dwarf_filesrc(files, debuginfo_number(inlined, DW_AT_call_file), NULL,
					    NULL);
	return caller;
}

bool binary_scopes(struct binaries *binaries, struct binary *binary, u64 address,
		   struct scopes *scopes)
{
	struct scope_walk walk = { binary, address, scopes };

	*scopes = (struct scopes){};
	if (!find_unit(binaries, binary, address, &scopes->unit))
		return false;
	scopes->whole_unit = *binary_whole_unit(binaries, binary, &scopes->unit, &walk.address);
	scopes->address = walk.address;
	walk_scopes(&walk, &scopes->whole_unit, false, 0);
	return true;
}

static size_t find_lines(struct binaries *binaries, struct binary *binary, u64 address,
			 struct source_line lines[MAX_INLINED])
{
	struct scopes scopes;
	size_t count = 1;

	lines[0] = (struct source_line){};
	if (!binary_scopes(binaries, binary, address, &scopes))
		return count;
	lines[0] = find_line(binary, &scopes.unit, address);
	array_for_each(die, &scopes.dies) {
		if (dwarf_tag(die) != DW_TAG_inlined_subroutine || count == MAX_INLINED)
			continue;
		lines[count - 1].function = name_of(*die);
		lines[count++] = find_caller(&scopes.unit, die);
	}
	free(scopes.dies.items);
	return count;
}

struct found_lines {
	size_t count;
	struct source_line lines[];
};

/* The answers are kept, since a thousand threads mostly wait at the same few places. */
size_t binary_source_lines(struct binaries *binaries, struct binary *binary, u64 address,
			   struct source_line lines[MAX_INLINED])
{
	struct found_lines *found = table_get(&binary->found_lines, address);
	size_t count;

	if (found) {
		memcpy(lines, found->lines, found->count * sizeof(*lines));
		return found->count;
	}
	count = find_lines(binaries, binary, address, lines);
	found = xzalloc(sizeof(*found) + count * sizeof(*lines));
	found->count = count;
	memcpy(found->lines, lines, count * sizeof(*lines));
	table_put(&binary->found_lines, address, found);
	return count;
}
