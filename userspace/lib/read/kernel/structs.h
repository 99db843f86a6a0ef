/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading a crashed kernel's data structures by the names of their members, so that no
 * layout is compiled in.
 *
 * A read that fails gives 0 or an empty string, and sets a sticky fault.  So a caller
 * reads all that it needs, and then checks once, with kernel_lost().
 */
#ifndef PTSNAP_READ_KERNEL_STRUCTS_H
#define PTSNAP_READ_KERNEL_STRUCTS_H

#include "read/container/dump.h"
#include "read/kernel/typeinfo.h"
#include "recording/previous_boot.h"

struct kernel {
	struct recording *recording;
	struct dump *dump;
	struct memory *memory;
	struct types *types; /* NULL if neither BTF nor DWARF was found */
	u32 nr_cpus; /* one more than the highest possible CPU's number */
	u64 cpu_offsets; /* the address of __per_cpu_offset[], or 0 */
	bool checks_late; /* leave most of ftrace's pages to a struct page_checker */
	struct boot_move move; /* since the boot of recording->previous_boot */
	u32 moves; /* how many instances gave one */
	u64 spent; /* the total charged by kernel_afford() */
	char fault[256]; /* why a read failed; empty if none has */
};

/* Files that supply the symbols and types that a dump lacks.  Either may be NULL. */
struct kernel_files {
	const char *vmlinux;
	const char *kallsyms;
};

/*
 * Find the kernel's symbols and types.  If there are no types, that is recorded as a loss.
 * Complains and returns false if one of @files is unusable.
 */
bool kernel_open(struct kernel *kernel, struct recording *recording, struct dump *dump,
		 const struct kernel_files *files);
void kernel_close(struct kernel *kernel);

static inline bool kernel_is_x86(const struct kernel *kernel)
{
	return dump_arch(kernel->dump) == &arch_x86;
}

/* Set the fault, unless it is set already: the first failure explains the later ones. */
void kernel_fault(struct kernel *kernel, const char *format, ...) PRINTF_LIKE(2);

/* If the fault is set, record that @what is lost and why, clear the fault, and return true. */
bool kernel_lost(struct kernel *kernel, const char *what);

/* Clear the fault without recording a loss: there is none, or it is recorded elsewhere. */
static inline void kernel_clear_fault(struct kernel *kernel)
{
	kernel->fault[0] = '\0';
}

/*
 * In a corrupt dump, nested lists may share their nodes, and many pointers may lead to one
 * long string.  So every step of a walk and every string is charged to one limit for the
 * whole dump.  kernel_afford() charges @size.  Past the limit, it sets the fault and
 * returns false.
 */
#define KERNEL_STEP_COST 16
bool kernel_afford(struct kernel *kernel, u64 size);

/* The address of the symbol @name, or 0 if there is none, which is not a fault. */
u64 kernel_symbol(const struct kernel *kernel, const char *name);

/* kernel_symbol(), but a missing symbol is a fault. */
u64 kernel_need_symbol(struct kernel *kernel, const char *name);

/* Find the @value of the enumeration constant @name.  Returns false if there is none. */
bool kernel_enumerator(const struct kernel *kernel, const char *name, u64 *value);

/* Whether @structure has the member @path.  See types_member() for what a path is. */
bool kernel_has(struct kernel *kernel, const char *structure, const char *path);

/* The offset of the member @path in @structure.  A missing member is a fault. */
u64 kernel_offset(struct kernel *kernel, const char *structure, const char *path);

/* Read an unsigned number of @size bytes, at most eight. */
u64 kernel_number(struct kernel *kernel, u64 address, size_t size);

/* The address of @cpu's copy of the per-CPU variable at @address. */
u64 kernel_per_cpu(struct kernel *kernel, u64 address, u32 cpu);

/* Read the member @path, a number, bitfield or pointer, of the @structure at @address. */
u64 kernel_field(struct kernel *kernel, u64 address, const char *structure, const char *path);

/* Read a string of at most @limit bytes.  The caller frees it. */
char *kernel_chars(struct kernel *kernel, u64 address, size_t limit);

/* Read the NUL-terminated string at @address.  The caller frees it. */
char *kernel_string(struct kernel *kernel, u64 address);

/* Read a string member, which is an array of char or a pointer to one.  The caller frees it. */
char *kernel_text(struct kernel *kernel, u64 address, const char *structure, const char *path);

struct addresses {
	ARRAY(u64) all;
};

/*
 * The address of each @structure on the list at @head, which is linked through @member.
 * If the list is broken or loops, that is a fault, and the result has all that can be
 * reached from either end.  The caller frees all.items.
 */
struct addresses kernel_list(struct kernel *kernel, u64 head, const char *structure,
			     const char *member);

#endif
