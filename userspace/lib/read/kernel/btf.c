// SPDX-License-Identifier: GPL-2.0
/* Types from BTF, which most kernels carry in their own memory. */
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "read/kernel/typeinfo.h"

struct listed_type {
	u32 id;
	u8 digest; /* of its name */
};

struct btf_types {
	struct types types;
	struct btf *btf;
	ARRAY(struct listed_type) structures;
	ARRAY(u32) enumerations;
};

static const char *name_at(const struct btf *btf, u32 offset)
{
	return btf__name_by_offset(btf, offset) ?: "";
}

/* The type @id, with typedefs and qualifiers peeled off; or NULL if @id is invalid. */
static const struct btf_type *resolve(const struct btf *btf, u32 id)
{
	int resolved = id < btf__type_cnt(btf) ? btf__resolve_type(btf, id) : -1;

	return resolved < 0 ? NULL : btf__type_by_id(btf, resolved);
}

static struct member describe(const struct btf *btf, const struct btf_type *parent, u32 index,
			      u32 bit)
{
	u32 id = btf_members(parent)[index].type;
	const struct btf_type *type = resolve(btf, id);
	int64_t size = type ? btf__resolve_size(btf, id) : -1;

	return (struct member){
		.exists = size >= 0,
		.offset = bit / 8,
		.size = size,
		.bit_offset = bit % 8,
		.bits = btf_member_bitfield_size(parent, index),
		.is_array = type && btf_is_array(type),
	};
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_NESTING */
static struct member search(const struct btf *btf, const struct btf_type *type, const char *path,
			    u32 base, int depth)
{
	struct member found = {};

	if (!type || !btf_is_composite(type) || depth > MAX_NESTING)
		return found;
	for (u32 i = 0; i < btf_vlen(type) && !found.exists; i++) {
		const struct btf_member *member = &btf_members(type)[i];
		const char *rest = types_follow(path, name_at(btf, member->name_off));
		u32 bit = base + btf_member_bit_offset(type, i);

		if (rest && *rest)
			found = search(btf, resolve(btf, member->type), rest, bit, depth + 1);
		else if (rest)
			found = describe(btf, type, i, bit);
	}
	return found;
}

static struct member find_member(struct types *types, const char *structure, const char *path)
{
	const struct btf_types *all = container_of(types, struct btf_types, types);
	u8 digest = name_digest(structure);
	struct member member = {};

	array_for_each(listed, &all->structures) {
		const struct btf_type *type;

		if (listed->digest != digest)
			continue;
		type = btf__type_by_id(all->btf, listed->id);
		if (!strcmp(name_at(all->btf, type->name_off), structure))
			member = search(all->btf, type, path, 0, 0);
		if (member.exists)
			break;
	}
	return member;
}

static bool find_enumerator(struct types *types, const char *name, u64 *value)
{
	const struct btf_types *all = container_of(types, struct btf_types, types);
	const struct btf *btf = all->btf;

	array_for_each(id, &all->enumerations) {
		const struct btf_type *type = btf__type_by_id(btf, *id);

		for (u32 i = 0; i < btf_vlen(type); i++) {
			if (!strcmp(name_at(btf, btf_enum(type)[i].name_off), name)) {
				*value = (u32)btf_enum(type)[i].val;
				return true;
			}
		}
	}
	return false;
}

static void destroy(struct types *types)
{
	struct btf_types *all = container_of(types, struct btf_types, types);

	btf__free(all->btf);
	free(all->structures.items);
	free(all->enumerations.items);
	free(all);
}

static struct types *wrap(struct btf *btf)
{
	struct btf_types *all;

	if (!btf)
		return NULL;
	all = xzalloc(sizeof(*all));
	*all = (struct btf_types){ { find_member, find_enumerator, destroy }, btf };
	for (u32 id = 1; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_is_struct(type))
			*array_extend(&all->structures) = (struct listed_type){
				id, name_digest(name_at(btf, type->name_off))
			};
		else if (btf_is_enum(type))
			*array_extend(&all->enumerations) = id;
	}
	return &all->types;
}

struct types *types_from_btf(struct bytes btf)
{
	libbpf_set_print(NULL);
	return wrap(btf__new(btf.data, btf.size));
}

struct types *types_from_btf_file(const char *path)
{
	libbpf_set_print(NULL);
	return wrap(btf__parse(path, NULL));
}
