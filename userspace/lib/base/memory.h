/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BASE_MEMORY_H
#define PTSNAP_BASE_MEMORY_H

#include "base/base.h"

/* __START_KERNEL_map */
#define KERNEL_IMAGE_BASE UINT64_C(0xffffffff80000000)

/* The memory that a dump holds, by virtual address. */
struct memory {
	/* Returns how many bytes, from the first on, the dump has. */
	size_t (*read)(struct memory *memory, u64 address, void *buffer, size_t size);
	/* Optional: takes the reads of instructions, where those must be told from data. */
	size_t (*read_code)(struct memory *memory, u64 address, void *buffer, size_t size);
	void (*destroy)(struct memory *memory);
	/* Optional; see memory_expect(). */
	void (*expect)(struct memory *memory, const u64 *addresses, size_t count);
};

#define MAX_EXPECTED 256

/*
 * The pages at these addresses are to be read after those of the last call, and so may be
 * unpacked meanwhile.  Call it one batch ahead, and at last with none.
 */
static inline void memory_expect(struct memory *memory, const u64 *addresses, size_t count)
{
	if (memory && memory->expect)
		memory->expect(memory, addresses, count);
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
