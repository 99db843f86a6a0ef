/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_READ_CONTAINER_PAGING_X86_H
#define PTSNAP_READ_CONTAINER_PAGING_X86_H

#include "base/memory.h"

/* How a kernel's virtual addresses map to physical ones. */
struct paging {
	struct memory *physical;
	u64 phys_base;
	u64 image_size;
	u64 address_mask; /* of an entry */
	u32 levels;
	u64 top; /* physical address of the kernel's own table */
	u64 direct_map; /* where all physical memory is mapped, or 0 if unknown */
};

enum translation {
	TRANSLATED,
	NOT_MAPPED,
	TABLE_MISSING,
};

void paging_init(struct paging *paging, struct memory *physical, const char *vmcoreinfo);
enum translation paging_translate(const struct paging *paging, u64 address, u64 *physical);

/* The same by the tables alone, from the one at @top. */
enum translation paging_walk(const struct paging *paging, u64 top, u64 address, u64 *physical);

#endif
