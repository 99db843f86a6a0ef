/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The layout of a kernel's structures, from BTF or DWARF.  Readers ask which members exist
 * and where, so that none depends on a kernel's version number.
 */
#ifndef PTSNAP_READ_KERNEL_TYPEINFO_H
#define PTSNAP_READ_KERNEL_TYPEINFO_H

#include <elfutils/libdw.h>

#include "base/alloc.h"
#include "base/bytes.h"

/* How deep a lookup goes into structures within structures. */
#define MAX_NESTING 8

struct member {
	bool exists;
	u32 offset; /* in bytes */
	u32 size;
	u32 bit_offset; /* of a bitfield, from @offset */
	u32 bits; /* the width of a bitfield, or 0 for any other member */
	bool is_array;
};

/* A cached result of types_member(). */
struct cached_member {
	const char *structure;
	const char *path;
	struct member member;
};

/* A source of types.  If several structures share a name, the one with the member is used. */
struct types {
	struct member (*member)(struct types *types, const char *structure, const char *path);
	bool (*enumerator)(struct types *types, const char *name, u64 *value);
	void (*destroy)(struct types *types);
	ARRAY(struct cached_member) cache;
};

/* Each of these three returns NULL if it finds no valid types.  @btf is copied. */
struct types *types_from_btf(struct bytes btf);
struct types *types_from_btf_file(const char *path);
struct types *types_from_dwarf(Dwarf *dwarf); /* which may be NULL, and must outlast the result */
void types_destroy(struct types *types);

/*
 * Look up the member @path of @structure.  @path may go through embedded structures, as in
 * "a.b"; anonymous ones are left out of it.  Both strings must be literals, since results
 * are cached by their addresses.
 */
struct member types_member(struct types *types, const char *structure, const char *path);

/* The rest of @path inside the member called @name, or NULL if @path leads elsewhere. */
const char *types_follow(const char *path, const char *name);

#endif
