// SPDX-License-Identifier: GPL-2.0
#include "read/container/paging.h"
#include "read/container/vmcoreinfo.h"

bool paging_init(struct paging *paging, const struct arch *arch, struct memory *physical,
		 const char *vmcoreinfo)
{
	u64 size = vmcoreinfo_number_or(vmcoreinfo, "PAGESIZE", 10, PAGE_BYTES);

	*paging = (struct paging){ physical };
	if (!size || (size & (size - 1)))
		return false;
	paging->page_shift = __builtin_ctzll(size);
	if (arch == &arch_arm64)
		return paging_init_arm64(paging, vmcoreinfo);
	if (arch == &arch_ppc64)
		return paging_init_ppc64(paging, vmcoreinfo);
	return paging_init_x86(paging, vmcoreinfo);
}

static bool translate_linear(const struct linear_map *map, u64 address, u64 *physical)
{
	*physical = address - map->offset;
	return address >= map->start && address < map->end;
}

enum translation paging_translate(const struct paging *paging, u64 address, u64 *physical)
{
	if (translate_linear(&paging->image, address, physical) ||
	    translate_linear(&paging->memory, address, physical))
		return TRANSLATED;
	return paging->walk(paging, address, physical);
}
