/* SPDX-License-Identifier: GPL-2.0 */
/* The interface through which a dump's memory is read, whatever kind of file holds it. */
#ifndef PTSNAP_BASE_MEMORY_H
#define PTSNAP_BASE_MEMORY_H

#include "base/base.h"

/* The kernel's __START_KERNEL_map: its image is mapped at or above this address. */
#define KERNEL_IMAGE_BASE UINT64_C(0xffffffff80000000)

/* An address space.  Each implementation embeds this in a structure of its own. */
struct memory {
	/* Returns how many bytes the dump has from @address on, up to @size. */
	size_t (*read)(struct memory *memory, u64 address, void *buffer, size_t size);
	/* Optional: takes the reads of instructions, where those must be told from data. */
	size_t (*read_code)(struct memory *memory, u64 address, void *buffer, size_t size);
	void (*destroy)(struct memory *memory);
	/* Optional; see memory_prefetch(). */
	void (*prefetch)(struct memory *memory, const u64 *addresses, size_t count);
	struct memory *source; /* if this one only notes what is read from another; else NULL */
};

/* The most pages in one call of memory_prefetch(). */
#define MAX_PREFETCH 256

/*
 * Announce a batch of pages that will be read soon, so that other threads can decompress
 * them.  Each call first waits for the batch before.  So announce a batch just before
 * reading the previous one, and end with an empty batch.  @memory may be NULL.
 */
static inline void memory_prefetch(struct memory *memory, const u64 *addresses, size_t count)
{
	if (memory && memory->prefetch)
		memory->prefetch(memory, addresses, count);
}

/* Read data.  Returns false unless the dump has all @size bytes. */
static inline bool memory_read(struct memory *memory, u64 address, void *buffer, size_t size)
{
	return memory->read(memory, address, buffer, size) == size;
}

/*
 * Read instructions, and return how many bytes the dump has.  An extract keeps the whole
 * page around them, so never read data this way.
 */
static inline size_t memory_read_code(struct memory *memory, u64 address, void *buffer, size_t size)
{
	return (memory->read_code ?: memory->read)(memory, address, buffer, size);
}

static inline bool is_kernel_address(u64 address)
{
	return address >> 63;
}

#endif
