// SPDX-License-Identifier: GPL-2.0
/* Asking what exists, so that nothing depends on a kernel's version. */
#include "read/kernel/typeinfo.h"

void types_destroy(struct types *types)
{
	if (!types)
		return;
	free(types->answers.items);
	types->destroy(types);
}

struct member types_member(struct types *types, const char *structure, const char *path)
{
	struct member member;

	array_for_each(answer, &types->answers)
		if (answer->structure == structure && answer->path == path)
			return answer->member;
	member = types->member(types, structure, path);
	*array_push(&types->answers) = (struct answer){ structure, path, member };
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
