// SPDX-License-Identifier: GPL-2.0
/* Walking x86-64's page tables, of four levels or five. */
#include "read/container/paging_x86.h"
#include "read/container/vmcoreinfo.h"

#define ENTRY_PRESENT (1 << 0)
#define ENTRY_LARGE (1 << 7)
#define ENTRY_ADDRESS UINT64_C(0x000ffffffffff000)
#define INDEX_BITS 9
#define PAGE_SHIFT 12

static u64 number(const char *vmcoreinfo, const char *key, int base, u64 fallback)
{
	u64 value;

	return vmcoreinfo_number(vmcoreinfo, key, base, &value) ? value : fallback;
}

void paging_init(struct paging *paging, struct memory *physical, const char *vmcoreinfo)
{
	*paging = (struct paging){
		.physical = physical,
		.phys_base = number(vmcoreinfo, "NUMBER(phys_base)", 10, 0),
		.image_size = number(vmcoreinfo, "NUMBER(KERNEL_IMAGE_SIZE)", 10, 1 << 29),
		/* AMD's memory encryption takes one of the address bits. */
		.address_mask = ENTRY_ADDRESS & ~number(vmcoreinfo, "NUMBER(sme_mask)", 10, 0),
		.levels = number(vmcoreinfo, "NUMBER(pgtable_l5_enabled)", 10, 0) ? 5 : 4,
	};
	paging->top = number(vmcoreinfo, "SYMBOL(init_top_pgt)", 16, 0) - KERNEL_IMAGE_BASE +
		      paging->phys_base;
}

enum translation paging_walk(const struct paging *paging, u64 top, u64 address, u64 *physical)
{
	u32 shift = PAGE_SHIFT + INDEX_BITS * paging->levels;
	u64 entry = top, within;

	/* In a canonical kernel address, the top index bit and all the bits above it are set. */
	if (~address >> (shift - 1))
		return NOT_MAPPED;
	do {
		shift -= INDEX_BITS;
		if (!memory_read(paging->physical,
				 (entry & paging->address_mask) +
					 (address >> shift) % (1 << INDEX_BITS) * sizeof(entry),
				 &entry, sizeof(entry)))
			return TABLE_MISSING;
		if (!(entry & ENTRY_PRESENT))
			return NOT_MAPPED;
	} while (shift > PAGE_SHIFT && !(entry & ENTRY_LARGE));

	within = (UINT64_C(1) << shift) - 1;
	*physical = (entry & paging->address_mask & ~within) | (address & within);
	return TRANSLATED;
}

/*
 * The kernel's image and the direct map are linear, so an address in either can be
 * translated even if the dump lacks a page table.
 */
enum translation paging_translate(const struct paging *paging, u64 address, u64 *physical)
{
	/* Linux puts its next area at least a terabyte after the start of the direct map. */
	const u64 min_direct_map_size = UINT64_C(1) << 40;
	enum translation result;

	if (address - KERNEL_IMAGE_BASE < paging->image_size) {
		*physical = address - KERNEL_IMAGE_BASE + paging->phys_base;
		return TRANSLATED;
	}
	result = paging_walk(paging, paging->top, address, physical);
	if (result == TRANSLATED || !paging->direct_map ||
	    address - paging->direct_map >= min_direct_map_size)
		return result;
	*physical = address - paging->direct_map;
	return TRANSLATED;
}
