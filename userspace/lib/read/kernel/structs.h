/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_KERNEL_STRUCTS_H
#define PTSNAP_READ_KERNEL_STRUCTS_H

#include "read/container/dump.h"
#include "read/kernel/typeinfo.h"
#include "recording/recording.h"

/*
 * A crashed kernel's data structures.  A read that fails gives 0 or an empty
 * string and sets @fault, so a caller reads all it needs and then checks once.
 */
struct kernel {
	struct recording *recording;
	struct dump *dump;
	struct memory *memory;
	struct types *types; /* NULL if there are none to go by */
	u32 nr_cpus; /* one more than the highest possible */
	u64 cpu_offsets;
	u64 spent; /* by kernel_afford() */
	char fault[256];
};

/* For what the dump lacks.  Either may be NULL. */
struct kernel_files {
	const char *vmlinux;
	const char *kallsyms;
};

/* Complains and returns false if one of @files will not do.  Having no types is a loss. */
bool kernel_open(struct kernel *kernel, struct recording *recording, struct dump *dump,
		 const struct kernel_files *files);
void kernel_close(struct kernel *kernel);

/* The first one counts. */
void kernel_fault(struct kernel *kernel, const char *format, ...) PRINTF_LIKE(2);

/* If a read has failed, record that @what is lost, clear the fault and say so. */
bool kernel_lost(struct kernel *kernel, const char *what);

/* Clear the fault, where nothing is lost by it or that has been said. */
static inline void kernel_forget(struct kernel *kernel)
{
	kernel->fault[0] = '\0';
}

/*
 * Lists within lists may share their nodes, and pointers one long string.  So each
 * step of a walk, and each string, is set against one limit.  Passing it is a fault.
 */
#define KERNEL_STEP_COST 16
bool kernel_afford(struct kernel *kernel, u64 size);

/* Its address, or 0.  Not a fault. */
u64 kernel_symbol(const struct kernel *kernel, const char *name);

/* The same, where its absence is one. */
u64 kernel_need_symbol(struct kernel *kernel, const char *name);

bool kernel_enumerator(const struct kernel *kernel, const char *name, u64 *value);
bool kernel_has(struct kernel *kernel, const char *structure, const char *path);
u64 kernel_offset(struct kernel *kernel, const char *structure, const char *path);
u64 kernel_number(struct kernel *kernel, u64 address, size_t size);

/* Where one CPU's copy of a per-CPU variable is. */
u64 kernel_per_cpu(struct kernel *kernel, u64 address, u32 cpu);

/* A number or pointer in the structure at @address. */
u64 kernel_field(struct kernel *kernel, u64 address, const char *structure, const char *path);

/* The caller frees these.  The last takes an array of char, or a pointer. */
char *kernel_chars(struct kernel *kernel, u64 address, size_t limit);
char *kernel_string(struct kernel *kernel, u64 address);
char *kernel_text(struct kernel *kernel, u64 address, const char *structure, const char *path);

struct addresses {
	ARRAY(u64) all;
};

/*
 * The structures on the list at @head, linked by @member.  If it is broken or
 * loops, that is a fault, and the result has all that either end leads to.
 */
struct addresses kernel_list(struct kernel *kernel, u64 head, const char *structure,
			     const char *member);

#endif
