// SPDX-License-Identifier: GPL-2.0
/*
 * Walking ppc64le's page tables, for pages of 4 or 64 KiB.  With the hash MMU the processor does
 * not read them, but Linux still keeps them for the vmalloc area.  Their entries are big-endian.
 */
#include <endian.h>

#include "read/container/paging.h"
#include "read/container/vmcoreinfo.h"

#define LINEAR_START UINT64_C(0xc000000000000000)
#define VMALLOC_START UINT64_C(0xc008000000000000)
#define HASH_4K_VMALLOC_START UINT64_C(0xc0003d0000000000)

#define ENTRY_VALID (UINT64_C(1) << 63)
#define ENTRY_LEAF (UINT64_C(1) << 62)
#define FRAME_BITS 53
#define TABLE_ADDRESS UINT64_C(0x00ffffffffffff00)
#define LEVELS 4

/* The widths of the indexes, which vmcoreinfo does not give.  The second of each is for 64 KiB. */
static const u8 radix_bits[2][LEVELS] = { { 13, 9, 9, 9 }, { 13, 9, 9, 5 } };
static const u8 hash_bits[2][LEVELS] = { { 9, 9, 7, 9 }, { 8, 10, 10, 8 } };

static bool read_entry(const struct paging *paging, u64 table, u64 index, u64 *entry)
{
	bool found = memory_read(paging->physical, table + index * sizeof(*entry), entry,
				 sizeof(*entry));

	*entry = found ? be64toh(*entry) : 0;
	return found;
}

static enum translation walk(const struct paging *paging, u64 address, u64 *physical)
{
	const u8 *bits = paging->ppc64.index_bits;
	u32 shift = paging->page_shift + bits[0] + bits[1] + bits[2] + bits[3];
	u64 table = paging->top, entry;

	if ((address - LINEAR_START) >> shift)
		return NOT_MAPPED;
	for (size_t level = 0; level < LEVELS; level++) {
		shift -= bits[level];
		if (!read_entry(paging, table, low_bits(address >> shift, bits[level]), &entry))
			return TABLE_MISSING;
		if (!(entry & ENTRY_VALID) || (!level && (entry & ENTRY_LEAF)))
			return NOT_MAPPED;
		if (entry & ENTRY_LEAF) {
			*physical = paging_place(low_bits(entry, FRAME_BITS), address, shift);
			return TRANSLATED;
		}
		table = entry & TABLE_ADDRESS;
	}
	return NOT_MAPPED;
}

/*
 * Older kernels do not name their MMU.  But only radix maps RAM through the tables, and its
 * entries give the width of the next index.
 */
static bool uses_radix(const struct paging *paging, const char *vmcoreinfo)
{
	u64 value;

	if (vmcoreinfo_number(vmcoreinfo, "NUMBER(RADIX_MMU)", 10, &value))
		return value;
	read_entry(paging, paging->top, 0, &value);
	return (value & ENTRY_VALID) && low_bits(value, 5) == radix_bits[0][1];
}

bool paging_init_ppc64(struct paging *paging, const char *vmcoreinfo)
{
	bool is_64k = paging->page_shift == 16, is_radix;

	if (!is_64k && paging->page_shift != 12)
		return false;
	paging->walk = walk;
	paging->top = vmcoreinfo_number_or(vmcoreinfo, "SYMBOL(swapper_pg_dir)", 16, 0) -
		      LINEAR_START;
	is_radix = uses_radix(paging, vmcoreinfo);
	paging->ppc64.index_bits = is_radix ? radix_bits[is_64k] : hash_bits[is_64k];
	paging->memory = (struct linear_map){ LINEAR_START,
					      is_radix || is_64k ? VMALLOC_START :
								   HASH_4K_VMALLOC_START,
					      LINEAR_START };
	return true;
}
