/* SPDX-License-Identifier: GPL-2.0 */
/* Running the kernel's ELF core dumper through a file of ours, to measure or extend a core. */
#ifndef PTSNAP_SAVE_CORE_SHIM_H
#define PTSNAP_SAVE_CORE_SHIM_H

#include <linux/binfmts.h>
#include <linux/coredump.h>

#include "save/snapshot.h"

/* A binfmt's ->core_dump(). */
typedef int (*pts_dump_fn)(struct coredump_params *params);

/**
 * struct pts_core_layout - a core as the kernel would write it
 * @is_32bit: the core is ELFCLASS32, so its offsets have 32 bits
 * @notes_end: offset of the end of its notes
 * @size: offset of its end
 * @memory_size: the part of @size that follows the notes and their padding
 * @written: bytes that count against the size limit, which holes do not.  Set only
 *	on request, and to the limit itself if the core would be cut there.
 */
struct pts_core_layout {
	bool is_32bit;
	u64 notes_end;
	u64 size;
	u64 memory_size;
	u64 written;
};

/**
 * struct pts_core_extras - what to add to a core
 * @snapshot: the recording
 * @in_trailer: its notes go at the end of the file, and not straight after the kernel's
 * @memory_size: the bytes of memory in the core, as pts_core_shim_measure() found them
 * @areas: the dump's list of VMAs, with our entries for NT_FILE inserted
 * @first_entry: index in @areas of the first of our entries
 * @nr_entries: one for each of the first so many saved streams that have events
 */
struct pts_core_extras {
	const struct pts_snapshot *snapshot;
	bool in_trailer;
	u64 memory_size;
	struct core_vma_metadata *areas;
	unsigned int first_entry;
	unsigned int nr_entries;
};

int pts_core_shim_measure(const struct coredump_params *params, pts_dump_fn dump,
			  bool count_written, struct pts_core_layout *layout);
int pts_core_shim_write(struct coredump_params *params, pts_dump_fn dump,
			const struct pts_core_extras *extras);

#endif
