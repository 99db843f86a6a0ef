/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BINARY_BINARY_H
#define PTSNAP_BINARY_BINARY_H

#include <elfutils/libdw.h>

#include "base/bytes.h"
#include "binary/buildid.h"
#include "binary/read_observer.h"
#include "binary/symbols.h"

#define VDSO_NAME "[vdso]"

/* A file that a process had mapped.  It is looked for when first needed. */
struct binary {
	char *path; /* as recorded, and so untrusted */
	struct build_id id;
	bool searched;
	char *found_path; /* NULL if it is missing, or came with the recording */
	char *problem; /* why it was not found, and what to do */
	Elf *elf;
	struct bytes contents;
	u8 *excerpt; /* @contents, if an extract brought parts of them and @symbols; or NULL */
	/* Its symbols and debug information are read later still. */
	bool symbols_read;
	struct symbols symbols; /* by offset in the file */
	char *debug_path; /* of its debug file, or NULL */
	Elf *debug_elf;
	bool dwarf_read;
	Dwarf *dwarf;
	struct dwarf_image *dwarf_image; /* its compressed DWARF, inflated; or NULL */
};

/* The time of the mappings that a process had when it was saved. */
#define TIME_FINAL UINT64_MAX

struct mapping {
	u64 start;
	u64 end;
	u64 offset;
	u64 time; /* from which it was there */
	struct binary *binary; /* NULL for anonymous memory */
};

struct binaries {
	ARRAY(struct binary *) all;
	void *by_name; /* those that binaries_get() made */
	const char *sysroot; /* or NULL */
	char *dump_directory; /* or NULL */
	ARRAY(struct bytes) vdsos; /* copies that the recording brought */
	ARRAY(struct binary *) given; /* by the user */
	ARRAY(struct mapping) placed; /* those of them that were given an address */
	struct binary *vmlinux; /* one of them, or NULL */
	u64 kernel_bias; /* by which the running kernel lay above it */
	bool kernel_bias_known;
	bool wants_lines; /* so DWARF is worth preparing while the decoder runs */
	struct read_observer *observer; /* or NULL */
	ARRAY(struct known_line) lines; /* in order */
};

/* NULL if @path names memory that has no file behind it. */
struct binary *binaries_get(struct binaries *binaries, struct bytes path,
			    const struct build_id *id);
void binaries_add_vdso(struct binaries *binaries, struct bytes image);
void binaries_release(struct binaries *binaries);

/* Where the user said that a file lies, for code whose mapping was not recorded. */
const struct mapping *binaries_find_placed(const struct binaries *binaries, u64 address);

/* Could the two be the same file?  Either may be NULL. */
bool binary_may_equal(const struct binary *a, const struct binary *b);
const char *binary_name(const struct binary *binary);

#endif
