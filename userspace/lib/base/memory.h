/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BASE_MEMORY_H
#define PTSNAP_BASE_MEMORY_H

#include "base/base.h"

/* The memory that a dump holds, by virtual address. */
struct memory {
	/* Returns how many bytes, from the first on, the dump has. */
	size_t (*read)(struct memory *memory, u64 address, void *buffer, size_t size);
	void (*destroy)(struct memory *memory);
};

static inline bool memory_read(struct memory *memory, u64 address, void *buffer, size_t size)
{
	return memory->read(memory, address, buffer, size) == size;
}

static inline bool is_kernel_address(u64 address)
{
	return address >> 63;
}

#endif
