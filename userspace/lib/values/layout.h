/* SPDX-License-Identifier: GPL-2.0 */
/* What kind of memory each word is, and what it held when the dump was made. */
#ifndef PTSNAP_VALUES_LAYOUT_H
#define PTSNAP_VALUES_LAYOUT_H

#include "values/history.h"

enum storage {
	STORAGE_UNMAPPED, /* at the dump; it may have been mapped before */
	STORAGE_VOLATILE, /* a device, the kernel or another process may write it at any time */
	STORAGE_WRITABLE,
	STORAGE_PROTECTED, /* it is read-only since the mappings last changed */
	STORAGE_CONSTANT, /* it is a read-only part of a binary, which only the loader writes */
};

struct final_word {
	enum storage storage;
	bool has_value;
	u64 value;
};

struct layout {
	const struct history *history;
	struct memory *memory; /* the dump's, or NULL */
	ARRAY(const struct mapping *) binaries; /* the final mappings of their code, by address */
	struct table pages; /* what has been read of the dump, by page number */
	u64 rodata_start; /* of a kernel */
	u64 rodata_end;
	bool is_trusted; /* the dump says which memory only the program's own threads write */
};

void layout_init(struct layout *layout, const struct history *history);
void layout_release(struct layout *layout);

/* @address is a multiple of 8. */
struct final_word layout_word(struct layout *layout, u64 address);

/* Is @address in a binary's code, as a return address is? */
bool layout_is_code(const struct layout *layout, u64 address);

/* Could no program or kernel have accessed @address without a fault? */
bool layout_is_impossible(const struct layout *layout, u64 address);

/* Find the base of a CPU's own data.  Returns false if the dump does not have it. */
bool layout_per_cpu_offset(const struct recording *recording, int cpu, u64 *offset);

#endif
