// SPDX-License-Identifier: GPL-2.0
/* Walking x86-64's page tables, of four levels or five. */
#include "read/container/paging.h"
#include "read/container/vmcoreinfo.h"

#define ENTRY_PRESENT (1 << 0)
#define ENTRY_LARGE (1 << 7)
#define ENTRY_ADDRESS UINT64_C(0x000ffffffffff000)
#define INDEX_BITS 9
#define PAGE_SHIFT 12

/* Linux puts its next area at least a terabyte after the start of the direct map. */
#define MIN_DIRECT_MAP_SIZE (UINT64_C(1) << 40)

enum translation paging_walk_x86(const struct paging *paging, u64 top, u64 address, u64 *physical)
{
	u32 shift = PAGE_SHIFT + INDEX_BITS * paging->x86.levels;
	u64 entry = top;

	/* In a canonical kernel address, the top index bit and all the bits above it are set. */
	if (~address >> (shift - 1))
		return NOT_MAPPED;
	do {
		shift -= INDEX_BITS;
		if (!memory_read(paging->physical,
				 (entry & paging->x86.address_mask) +
					 low_bits(address >> shift, INDEX_BITS) * sizeof(entry),
				 &entry, sizeof(entry)))
			return TABLE_MISSING;
		if (!(entry & ENTRY_PRESENT))
			return NOT_MAPPED;
	} while (shift > PAGE_SHIFT && !(entry & ENTRY_LARGE));

	*physical = paging_place(entry & paging->x86.address_mask, address, shift);
	return TRANSLATED;
}

/* The direct map's size is not known, so it only stands in for tables that fail. */
static enum translation walk(const struct paging *paging, u64 address, u64 *physical)
{
	enum translation result = paging_walk_x86(paging, paging->top, address, physical);

	if (result == TRANSLATED || !paging->x86.direct_map ||
	    address - paging->x86.direct_map >= MIN_DIRECT_MAP_SIZE)
		return result;
	*physical = address - paging->x86.direct_map;
	return TRANSLATED;
}

bool paging_init_x86(struct paging *paging, const char *vmcoreinfo)
{
	u64 size = vmcoreinfo_number_or(vmcoreinfo, "NUMBER(KERNEL_IMAGE_SIZE)", 10, 1 << 29);
	u64 base = vmcoreinfo_number_or(vmcoreinfo, "NUMBER(phys_base)", 10, 0);

	paging->walk = walk;
	paging->image = (struct linear_map){ KERNEL_IMAGE_BASE, KERNEL_IMAGE_BASE + size,
					     KERNEL_IMAGE_BASE - base };
	paging->top = vmcoreinfo_number_or(vmcoreinfo, "SYMBOL(init_top_pgt)", 16, 0) -
		      paging->image.offset;
	/* AMD's memory encryption takes one of the address bits. */
	paging->x86.address_mask = ENTRY_ADDRESS &
				   ~vmcoreinfo_number_or(vmcoreinfo, "NUMBER(sme_mask)", 10, 0);
	paging->x86.levels = vmcoreinfo_number_or(vmcoreinfo, "NUMBER(pgtable_l5_enabled)", 10, 0) ?
				     5 :
				     4;
	return true;
}
