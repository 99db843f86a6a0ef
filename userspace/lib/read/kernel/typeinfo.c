// SPDX-License-Identifier: GPL-2.0
/* What the BTF and DWARF readers share: a cache of lookups, and the syntax of a member's path. */
#include "read/kernel/typeinfo.h"

void types_destroy(struct types *types)
{
	if (!types)
		return;
	free(types->cache.items);
	types->destroy(types);
}

struct member types_member(struct types *types, const char *structure, const char *path)
{
	struct member member;

	array_for_each(cached, &types->cache)
		if (cached->structure == structure && cached->path == path)
			return cached->member;
	member = types->member(types, structure, path);
	*array_push(&types->cache) = (struct cached_member){ structure, path, member };
	return member;
}

const char *types_follow(const char *path, const char *name)
{
	size_t length = strlen(name);

	if (!length)
		return path;
	if (!starts_with(path, name) || (path[length] && path[length] != '.'))
		return NULL;
	return path + length + !!path[length];
}
