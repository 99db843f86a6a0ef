/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_IMAGE_BINARY_H
#define PTSNAP_IMAGE_BINARY_H

#include <libelf.h>

#include "base/bytes.h"
#include "image/symbols.h"

#define VDSO_NAME "[vdso]"

struct build_id {
	u8 size; /* 0 if unknown */
	u8 bytes[20];
};

/* A file that a process had mapped.  It is looked for when first needed. */
struct binary {
	char *path; /* as recorded, and so untrusted */
	struct build_id id;
	bool searched;
	char *problem; /* why it was not found, and what to do */
	Elf *elf;
	struct bytes contents;
	struct symbols symbols; /* by offset in the file */
};

struct binaries {
	ARRAY(struct binary *) all;
	const char *sysroot; /* or NULL */
	char *dump_directory; /* or NULL */
	ARRAY(struct bytes) vdsos; /* copies that the recording brought */
};

/* NULL if @path names memory that has no file behind it. */
struct binary *binaries_get(struct binaries *binaries, struct bytes path,
			    const struct build_id *id);
void binaries_add_vdso(struct binaries *binaries, struct bytes image);
void binaries_release(struct binaries *binaries);

/* Whether its contents and symbols are at hand; if not, it has a problem. */
bool binary_load(const struct binaries *binaries, struct binary *binary);

/* Could the two be the same file?  Either may be NULL. */
bool binary_may_equal(const struct binary *a, const struct binary *b);
const char *binary_name(const struct binary *binary);

#endif
