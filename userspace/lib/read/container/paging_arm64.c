// SPDX-License-Identifier: GPL-2.0
/*
 * Walking arm64's page tables, for pages of 4, 16 or 64 KiB.  A kernel that is built for 52-bit
 * addresses uses fewer on a processor that lacks them, so VA_BITS does not give the levels.
 */
#include "read/container/paging.h"
#include "read/container/vmcoreinfo.h"

#define ENTRY_VALID (1 << 0)
#define ENTRY_TABLE (1 << 1) /* or a page, at the last level; clear for a block */
#define ENTRY_SHIFT 3

#define MIN_ADDRESS_BITS 36
#define PLAIN_ADDRESS_BITS 48
#define MAX_ADDRESS_BITS 52
#define MAX_IMAGE_SIZE (UINT64_C(1) << 30)

static u32 count_levels(const struct paging *paging, u32 address_bits)
{
	u32 index_bits = paging->page_shift - ENTRY_SHIFT;

	return (address_bits - paging->page_shift + index_bits - 1) / index_bits;
}

/* With 64 KiB pages, bits 51:48 of an address are in bits 15:12.  LPA2 has 51:50 in 9:8. */
static u64 address_in(const struct paging *paging, u64 entry)
{
	u64 frame = entry - low_bits(entry, paging->page_shift);

	if (paging->page_shift == 16)
		return low_bits(frame, PLAIN_ADDRESS_BITS) | low_bits(entry >> 12, 4) << 48;
	if (paging->arm64.address_bits == MAX_ADDRESS_BITS)
		return low_bits(frame, 50) | low_bits(entry >> 8, 2) << 50;
	return low_bits(frame, PLAIN_ADDRESS_BITS);
}

static enum translation walk(const struct paging *paging, u64 address, u64 *physical)
{
	u32 index_bits = paging->page_shift - ENTRY_SHIFT;
	u32 shift = paging->page_shift +
		    index_bits * count_levels(paging, paging->arm64.table_bits);
	u64 next = paging->top, entry;

	if (~address >> paging->arm64.address_bits)
		return NOT_MAPPED;
	address = low_bits(address, paging->arm64.table_bits);
	do {
		shift -= index_bits;
		if (!memory_read(paging->physical,
				 next + low_bits(address >> shift, index_bits) * sizeof(entry),
				 &entry, sizeof(entry)))
			return TABLE_MISSING;
		if (!(entry & ENTRY_VALID))
			return NOT_MAPPED;
		next = address_in(paging, entry);
	} while (shift > paging->page_shift && (entry & ENTRY_TABLE));

	/* The last level has no blocks, and Linux makes none above the third from last. */
	if (shift == paging->page_shift ? !(entry & ENTRY_TABLE) :
					  shift > paging->page_shift + 2 * index_bits)
		return NOT_MAPPED;
	*physical = paging_place(next, address, shift);
	return TRANSLATED;
}

/* vmcoreinfo does not say where the image ends, so take the last of the variables that it names. */
static struct linear_map find_image(const char *vmcoreinfo)
{
	static const char *const keys[] = { "SYMBOL(swapper_pg_dir)", "SYMBOL(init_uts_ns)",
					    "SYMBOL(clear_seq)" };
	struct linear_map image = {
		.start = vmcoreinfo_number_or(vmcoreinfo, "SYMBOL(_stext)", 16, 0),
		.offset = vmcoreinfo_number_or(vmcoreinfo, "NUMBER(kimage_voffset)", 0, 0),
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		u64 address = vmcoreinfo_number_or(vmcoreinfo, keys[i], 16, 0);

		if (address - image.start < MAX_IMAGE_SIZE)
			image.end = max_u64(image.end, align_up(address + 1, PAGE_BYTES));
	}
	return image;
}

bool paging_init_arm64(struct paging *paging, const char *vmcoreinfo)
{
	u64 built = vmcoreinfo_number_or(vmcoreinfo, "NUMBER(VA_BITS)", 0, 0);
	u64 used = 64 - vmcoreinfo_number_or(vmcoreinfo, "NUMBER(TCR_EL1_T1SZ)", 0, 64 - built);
	u64 start;

	if (used < MIN_ADDRESS_BITS || used > built || built > MAX_ADDRESS_BITS ||
	    (paging->page_shift != 12 && paging->page_shift != 14 && paging->page_shift != 16))
		return false;
	paging->walk = walk;
	paging->arm64.address_bits = used;
	/* If no level is dropped, the top table keeps its size, and its first part goes unused. */
	paging->arm64.table_bits = count_levels(paging, built) == count_levels(paging, used) ?
					   built :
					   used;
	paging->image = find_image(vmcoreinfo);
	paging->top = vmcoreinfo_number_or(vmcoreinfo, "SYMBOL(swapper_pg_dir)", 16, 0) -
		      paging->image.offset;
	if (vmcoreinfo_number(vmcoreinfo, "NUMBER(PHYS_OFFSET)", 0, &start))
		paging->memory = (struct linear_map){
			UINT64_MAX << used,
			UINT64_MAX << (min_u64(used, PLAIN_ADDRESS_BITS) - 1),
			(UINT64_MAX << built) - start,
		};
	return true;
}
