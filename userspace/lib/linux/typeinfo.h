/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_LINUX_TYPEINFO_H
#define PTSNAP_LINUX_TYPEINFO_H

#include "base/bytes.h"

/* A kernel's structures, from its BTF. */
struct types;

struct member {
	bool exists;
	u32 offset; /* in bytes */
	u32 size;
	u32 bit_offset; /* of a bitfield, from @offset */
	u32 bits; /* 0 unless it is one */
	bool is_array;
};

/* NULL if @btf is not valid.  It is copied. */
struct types *types_create(struct bytes btf);
void types_destroy(struct types *types);

/*
 * @path may go through embedded structures, as "a.b"; anonymous ones need no
 * mention.  Both strings must be literals: answers are cached by their address.
 */
struct member types_member(struct types *types, const char *structure, const char *path);

bool types_enumerator(const struct types *types, const char *name, u64 *value);

#endif
