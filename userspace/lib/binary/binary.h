/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A binary is a program or library that a traced process had mapped.  A recording gives
 * only its path and build-id.  Its file, symbols and DWARF are each loaded on first use:
 * see locate.h and debuginfo.h.
 */
#ifndef PTSNAP_BINARY_BINARY_H
#define PTSNAP_BINARY_BINARY_H

#include <elfutils/libdw.h>

#include "base/bytes.h"
#include "base/table.h"
#include "binary/buildid.h"
#include "binary/elf_file.h"
#include "binary/symbols.h"
#include "binary/unpacked.h"

#define VDSO_NAME "[vdso]"

struct binary {
	char *path; /* as recorded, and so untrusted */
	struct build_id id;
	bool searched; /* binary_load() has looked for the file */
	char *found_path; /* NULL if it is missing, or came with the recording */
	bool is_in_container; /* @found_path is in a container's files on this machine */
	char *problem; /* why it was not found, and what to do */
	char *brief_problem; /* the same, for each of its gaps in a listing */
	bool problem_is_told; /* @problem is among the recording's losses */
	Elf *elf;
	struct bytes contents; /* of the whole file */
	u8 *excerpt; /* owns @contents if an extract supplied parts of them; or NULL */
	/* The rest is loaded by binary_symbols() and binary_dwarf(). */
	bool symbols_read;
	struct symbols symbols; /* by offset in the file */
	char *debug_path; /* of its separate debug file, or NULL */
	Elf *debug_elf;
	struct debuginfo *debuginfo;
	struct table found_lines; /* the answers of binary_source_lines(), by address */
	Dwarf_CFI *unwind_table; /* its .eh_frame, once unwind_step() has used that; or NULL */
	const char *dwarf_name; /* of the file that has the DWARF, for messages */
	char *debug_problem; /* why some debug information that exists cannot be used; or NULL */
	bool lacks_memory; /* some of it did not fit in memory */
};

/* The time given to the mappings that a process had when it was dumped. */
#define TIME_FINAL UINT64_MAX

struct mapping {
	u64 start;
	u64 end;
	u64 offset; /* of @start in the file */
	u64 time; /* when it was mapped */
	struct binary *binary; /* NULL for anonymous memory */
};

struct function;

/* Callbacks for each use of a binary.  An extract copies what was used, to need no binaries. */
struct read_observer {
	void (*code)(struct read_observer *observer, struct binary *binary, u64 offset);
	/* @binary is NULL for a symbol of generated code. */
	void (*symbol)(struct read_observer *observer, struct binary *binary,
		       const struct symbol *symbol);
	/* The page at @address in the process, which its core leaves to the file. */
	void (*data)(struct read_observer *observer, u64 address, struct bytes page);
	void (*line)(struct read_observer *observer, const struct function *function, u64 address);
};

/* A source line, as an extract stores it in place of DWARF.  Inlining gives an address several. */
struct known_line {
	u64 offset; /* in @binary; or the address, if @binary is NULL */
	const struct binary *binary;
	u32 depth; /* of inlining: 0 for the innermost function */
	int line;
	char *function; /* or NULL */
	char *file; /* or NULL */
};

/* All the binaries of one recording, and where to look for their files. */
struct binaries {
	ARRAY(struct binary *) all; /* that the recording names */
	void *by_name; /* a tsearch() tree of the same, by path and build-id */
	struct table by_problem; /* those that were not found, by the address of their @problem */
	const char *sysroot; /* or NULL */
	char *dump_directory; /* or NULL */
	struct unpacked unpacked;
	ARRAY(struct bytes) vdsos; /* images of the vDSO that came with the recording */
	ARRAY(struct binary *) given; /* files that the user named */
	ARRAY(struct mapping) placed; /* the code of those given as --elf FILE:BASE */
	struct binary *vmlinux; /* the given file that --vmlinux named, or NULL */
	u64 kernel_bias; /* how far KASLR moved the kernel from @vmlinux's addresses */
	bool kernel_bias_known;
	bool wants_lines; /* source lines will be asked for, so inflate DWARF early */
	struct read_observer *observer; /* or NULL */
	ARRAY(struct known_line) lines; /* from an extract, sorted by offset */
};

/*
 * Find or create the binary with this @path and @id.  Returns NULL if @path names memory
 * with no file behind it.
 */
struct binary *binaries_get(struct binaries *binaries, struct bytes path,
			    const struct build_id *id);

/* Is @binary shared memory that holds no library?  Compilers that map their code twice use that. */
bool binary_is_memory(const struct binary *binary);

/* Keep a copy of @image, unless an equal one is kept already. */
void binaries_add_vdso(struct binaries *binaries, struct bytes image);

/* Free every binary, and all that was loaded for it. */
void binaries_release(struct binaries *binaries);

/* The mapping at @address that the user gave with --elf FILE:BASE, or NULL. */
const struct mapping *binaries_find_placed(const struct binaries *binaries, u64 address);

/*
 * Whether the two may be one file: by build-id if both have one, else by path.  Either may
 * be NULL.
 */
bool binary_may_equal(const struct binary *a, const struct binary *b);

/* The binary whose @problem this very string is, or NULL.  A gap has only the string. */
struct binary *binaries_find_missing(const struct binaries *binaries, const char *problem);

/* How to show the reason for a gap, when the losses will give all of @problem once. */
const char *binaries_brief_problem(const struct binaries *binaries, const char *problem);

/* Set binary->debug_problem, unless it is set: one cause tends to have many effects. */
void binary_note_problem(struct binary *binary, const char *format, ...) PRINTF_LIKE(2);

/* The last component of the binary's path. */
const char *binary_name(const struct binary *binary);

#endif
