// SPDX-License-Identifier: GPL-2.0
/* Types from DWARF, for a kernel that has no BTF. */
#include <dwarf.h>

#include "base/hash.h"
#include "base/set.h"
#include "binary/debuginfo.h"
#include "read/kernel/typeinfo.h"

struct dwarf_types {
	struct types types;
	ARRAY(Dwarf_Die) definitions; /* of structures and enumerations */
};

static const char *name_of(Dwarf_Die *die)
{
	return dwarf_diename(die) ?: "";
}

/* Find the @type of @die, with typedefs and qualifiers peeled off. */
static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return debuginfo_follow(dwarf_attr(die, DW_AT_type, &attribute), type) &&
	       !dwarf_peel_type(type, type);
}

static u64 first_bit(Dwarf_Die *member, u64 type_size)
{
	u64 bit = 8 * debuginfo_number(member, DW_AT_data_member_location) +
		  debuginfo_number(member, DW_AT_data_bit_offset);

	/* DWARF before version 5 counts a bitfield's position from the top of its word. */
	if (dwarf_hasattr(member, DW_AT_bit_offset))
		bit += 8 * (debuginfo_number(member, DW_AT_byte_size) ?: type_size) -
		       debuginfo_number(member, DW_AT_bit_offset) -
		       debuginfo_number(member, DW_AT_bit_size);
	return bit;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_NESTING */
static struct member search(Dwarf_Die *parent, const char *path, u64 base, int depth)
{
	struct member found = {};
	Dwarf_Die member, type;

	if (depth > MAX_NESTING || dwarf_child(parent, &member))
		return found;
	do {
		const char *rest = types_follow(path, name_of(&member));
		Dwarf_Word size = 0;
		u64 bit;

		if (dwarf_tag(&member) != DW_TAG_member || !rest || !type_of(&member, &type))
			continue;
		/* A flexible array has no size that libdw can give. */
		if (dwarf_aggregate_size(&type, &size))
			size = 0;
		bit = base + first_bit(&member, size);
		if (*rest)
			found = search(&type, rest, bit, depth + 1);
		else
			found = (struct member){
				.exists = true,
				.offset = bit / 8,
				.size = size,
				.bit_offset = bit % 8,
				.bits = debuginfo_number(&member, DW_AT_bit_size),
				.is_array = dwarf_tag(&type) == DW_TAG_array_type,
			};
	} while (!found.exists && !dwarf_siblingof(&member, &member));
	return found;
}

static struct member find_member(struct types *types, const char *structure, const char *path)
{
	struct member found = {};

	array_for_each(die, &container_of(types, struct dwarf_types, types)->definitions)
		if (!found.exists && !strcmp(name_of(die), structure))
			found = search(die, path, 0, 0);
	return found;
}

static bool find_enumerator(struct types *types, const char *name, u64 *value)
{
	Dwarf_Die child;

	array_for_each(die, &container_of(types, struct dwarf_types, types)->definitions) {
		if (dwarf_tag(die) != DW_TAG_enumeration_type || dwarf_child(die, &child))
			continue;
		do {
			if (!strcmp(name_of(&child), name)) {
				*value = debuginfo_number(&child, DW_AT_const_value);
				return true;
			}
		} while (!dwarf_siblingof(&child, &child));
	}
	return false;
}

static void destroy(struct types *types)
{
	struct dwarf_types *all = container_of(types, struct dwarf_types, types);

	free(all->definitions.items);
	free(all);
}

/*
 * Thousands of compilation units define the same types again.  Keep one definition for
 * each combination of size, name and first member.
 */
static void index_unit(struct dwarf_types *all, Dwarf_Die *unit, struct set *seen)
{
	Dwarf_Die die, first;

	if (dwarf_child(unit, &die))
		return;
	do {
		int tag = dwarf_tag(&die);

		if ((tag == DW_TAG_structure_type || tag == DW_TAG_enumeration_type) &&
		    !dwarf_child(&die, &first) &&
		    set_add(seen, hash_word(hash_word(dwarf_bytesize(&die), name_of(&die)),
					    name_of(&first))))
			*array_push(&all->definitions) = die;
	} while (!dwarf_siblingof(&die, &die));
}

static void index_units(struct dwarf_types *all, Dwarf *dwarf, struct set *seen)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL))
		index_unit(all, &die, seen);
}

struct types *types_from_dwarf(Dwarf *dwarf)
{
	struct dwarf_types *all = xzalloc(sizeof(*all));
	struct set seen = {};

	all->types = (struct types){ find_member, find_enumerator, destroy };
	index_units(all, dwarf, &seen);
	/* dwz moves the types that several files define to a file of its own. */
	index_units(all, dwarf_getalt(dwarf), &seen);
	set_release(&seen);
	if (all->definitions.count)
		return &all->types;
	destroy(&all->types);
	return NULL;
}
