/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Translating a kernel's virtual addresses to physical ones.  Each architecture has a file for its
 * page tables.  What a kernel maps linearly needs no table, so a damaged table costs only the
 * modules and vmalloc() areas behind it.
 *
 * libaddrxlat is not used: Debian 12's cannot translate ppc64le's vmalloc area, and it does not
 * tell a table that the dump lacks from an address that was not mapped.
 */
#ifndef PTSNAP_READ_CONTAINER_PAGING_H
#define PTSNAP_READ_CONTAINER_PAGING_H

#include "base/memory.h"
#include "base/arch.h"

enum translation {
	TRANSLATED,
	NOT_MAPPED,
	TABLE_MISSING, /* the dump lacks a page table on the way */
};

/* The virtual addresses from @start to @end are their physical ones plus @offset. */
struct linear_map {
	u64 start;
	u64 end;
	u64 offset;
};

struct paging {
	struct memory *physical;
	/* Translate an address that is in neither linear map. */
	enum translation (*walk)(const struct paging *paging, u64 address, u64 *physical);
	struct linear_map image; /* the kernel's own code and data */
	struct linear_map memory; /* all of RAM, if vmcoreinfo says where that is mapped */
	u64 top; /* the physical address of the kernel's top-level table */
	u32 page_shift;
	union {
		struct {
			u64 address_mask; /* the bits of an entry that hold an address */
			u32 levels;
			u64 direct_map; /* where all of RAM is mapped, or 0 if unknown */
		} x86;
		struct {
			u32 address_bits; /* that the processor used */
			u32 table_bits; /* that the tables are laid out for */
		} arm64;
		struct {
			const u8 *index_bits; /* of each level, top first */
		} ppc64;
	};
};

/* Returns false if @vmcoreinfo gives sizes that no kernel for @arch has. */
bool paging_init(struct paging *paging, const struct arch *arch, struct memory *physical,
		 const char *vmcoreinfo);

enum translation paging_translate(const struct paging *paging, u64 address, u64 *physical);

/* Each architecture's part of paging_init(), which has set @physical and @page_shift. */
bool paging_init_x86(struct paging *paging, const char *vmcoreinfo);
bool paging_init_arm64(struct paging *paging, const char *vmcoreinfo);
bool paging_init_ppc64(struct paging *paging, const char *vmcoreinfo);

/* Translate a kernel @address by page tables alone, from the top-level table at @top. */
enum translation paging_walk_x86(const struct paging *paging, u64 top, u64 address, u64 *physical);

/* The @count lowest bits of @value. */
static inline u64 low_bits(u64 value, u32 count)
{
	return value & ((UINT64_C(1) << count) - 1);
}

/* The physical address of @address, in a page of 2^@shift bytes that holds @frame. */
static inline u64 paging_place(u64 frame, u64 address, u32 shift)
{
	return frame - low_bits(frame, shift) + low_bits(address, shift);
}

#endif
