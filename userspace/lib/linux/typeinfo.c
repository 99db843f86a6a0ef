// SPDX-License-Identifier: GPL-2.0
/* Asking BTF what exists, so that nothing depends on a kernel's version. */
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "base/alloc.h"
#include "linux/typeinfo.h"

#define MAX_NESTING 8

struct answer {
	const char *structure;
	const char *path;
	struct member member;
};

struct types {
	struct btf *btf;
	ARRAY(struct answer) answers;
};

struct types *types_create(struct bytes btf)
{
	struct btf *parsed;
	struct types *types;

	libbpf_set_print(NULL);
	parsed = btf__new(btf.data, btf.size);
	if (!parsed)
		return NULL;
	types = xzalloc(sizeof(*types));
	types->btf = parsed;
	return types;
}

void types_destroy(struct types *types)
{
	if (!types)
		return;
	btf__free(types->btf);
	free(types->answers.items);
	free(types);
}

static const char *name_at(const struct btf *btf, u32 offset)
{
	return btf__name_by_offset(btf, offset) ?: "";
}

/* Without typedefs and qualifiers; NULL if the id is bad. */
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
	size_t length = strcspn(path, ".");
	struct member found = {};

	if (!type || !btf_is_composite(type) || depth > MAX_NESTING)
		return found;
	for (u32 i = 0; i < btf_vlen(type) && !found.exists; i++) {
		const struct btf_member *member = &btf_members(type)[i];
		const char *name = name_at(btf, member->name_off);
		u32 bit = base + btf_member_bit_offset(type, i);

		if (!*name)
			found = search(btf, resolve(btf, member->type), path, bit, depth + 1);
		else if (strlen(name) != length || strncmp(name, path, length) != 0)
			continue;
		else if (path[length])
			found = search(btf, resolve(btf, member->type), path + length + 1, bit,
				       depth + 1);
		else
			found = describe(btf, type, i, bit);
	}
	return found;
}

struct member types_member(struct types *types, const char *structure, const char *path)
{
	const struct btf *btf = types->btf;
	struct member member = {};

	array_for_each(answer, &types->answers)
		if (answer->structure == structure && answer->path == path)
			return answer->member;

	/* Several structures may share a name; ours is the one with the member. */
	for (u32 id = 1; id < btf__type_cnt(btf) && !member.exists; id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_is_struct(type) && !strcmp(name_at(btf, type->name_off), structure))
			member = search(btf, type, path, 0, 0);
	}
	*array_push(&types->answers) = (struct answer){ structure, path, member };
	return member;
}

bool types_enumerator(const struct types *types, const char *name, u64 *value)
{
	for (u32 id = 1; id < btf__type_cnt(types->btf); id++) {
		const struct btf_type *type = btf__type_by_id(types->btf, id);

		for (u32 i = 0; btf_is_enum(type) && i < btf_vlen(type); i++) {
			if (!strcmp(name_at(types->btf, btf_enum(type)[i].name_off), name)) {
				*value = (u32)btf_enum(type)[i].val;
				return true;
			}
		}
	}
	return false;
}
