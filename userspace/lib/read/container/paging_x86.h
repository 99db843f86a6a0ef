/* SPDX-License-Identifier: GPL-2.0 */
/* Translating an x86-64 kernel's virtual addresses to physical ones. */
#ifndef PTSNAP_READ_CONTAINER_PAGING_X86_H
#define PTSNAP_READ_CONTAINER_PAGING_X86_H

#include "base/memory.h"

struct paging {
	struct memory *physical;
	u64 phys_base; /* the physical address that KERNEL_IMAGE_BASE stands for */
	u64 image_size;
	u64 address_mask; /* the bits of a table entry that hold an address */
	u32 levels;
	u64 top; /* the physical address of the kernel's top-level table */
	u64 direct_map; /* where all physical memory is mapped, or 0 if unknown */
};

enum translation {
	TRANSLATED,
	NOT_MAPPED,
	TABLE_MISSING, /* the dump lacks a page table on the way */
};

void paging_init(struct paging *paging, struct memory *physical, const char *vmcoreinfo);

/* Translate a kernel @address, by the kernel's own tables or by its linear maps. */
enum translation paging_translate(const struct paging *paging, u64 address, u64 *physical);

/* Translate a kernel @address by page tables alone, from the top-level table at @top. */
enum translation paging_walk(const struct paging *paging, u64 top, u64 address, u64 *physical);

#endif
