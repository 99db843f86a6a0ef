/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_KERNEL_TYPEINFO_H
#define PTSNAP_READ_KERNEL_TYPEINFO_H

#include "base/alloc.h"
#include "base/bytes.h"

/* Of structures within structures */
#define MAX_NESTING 8

struct member {
	bool exists;
	u32 offset; /* in bytes */
	u32 size;
	u32 bit_offset; /* of a bitfield, from @offset */
	u32 bits; /* 0 unless it is one */
	bool is_array;
};

struct answer {
	const char *structure;
	const char *path;
	struct member member;
};

/* A kernel's structures.  Several may share a name; ours is the one with the member. */
struct types {
	struct member (*member)(struct types *types, const char *structure, const char *path);
	bool (*enumerator)(struct types *types, const char *name, u64 *value);
	void (*destroy)(struct types *types);
	ARRAY(struct answer) answers;
};

/* Each returns NULL if there is nothing valid of its kind.  The first copies @btf. */
struct types *types_from_btf(struct bytes btf);
struct types *types_from_btf_file(const char *path);
struct types *types_from_dwarf(const char *path);
void types_destroy(struct types *types);

/*
 * @path may go through embedded structures, as "a.b"; anonymous ones need no
 * mention.  Both strings must be literals: answers are cached by their address.
 */
struct member types_member(struct types *types, const char *structure, const char *path);

/* What is left of @path inside the member called @name, or NULL if it leads elsewhere. */
const char *types_follow(const char *path, const char *name);

#endif
