// SPDX-License-Identifier: GPL-2.0
/* Where the PT unit is writing (SDM volume 3, "Trace Output").  Any context. */
#include <linux/io.h>
#include <linux/uaccess.h>
#include <asm/msr.h>

#include "record/pt_output.h"

#define TOPA_INDEX(mask) (((mask)&GENMASK_ULL(31, 7)) >> 7)
#define TOPA_END BIT_ULL(0)
#define TOPA_ADDRESS(entry) ((entry)&GENMASK_ULL(51, 12))
#define OUTPUT_OFFSET(mask) ((mask) >> 32)

static u64 read_topa_entry(u64 table, u64 index)
{
	u64 entry;

	if (copy_from_kernel_nofault(&entry, (u64 *)phys_to_virt(table) + index, sizeof(entry)))
		return 0;
	return entry;
}

/*
 * Returns the physical address at which the next byte of trace would go, or 0 if unknown,
 * from the values of IA32_RTIT_CTL, IA32_RTIT_OUTPUT_BASE and IA32_RTIT_OUTPUT_MASK_PTRS.
 */
u64 pts_pt_output_address(u64 control, u64 base, u64 mask)
{
	u64 entry;

	if (!(control & RTIT_CTL_TOPA))
		return base + OUTPUT_OFFSET(mask);

	entry = read_topa_entry(base, TOPA_INDEX(mask));
	if (entry & TOPA_END)
		entry = read_topa_entry(TOPA_ADDRESS(entry), 0);
	return entry ? TOPA_ADDRESS(entry) + OUTPUT_OFFSET(mask) : 0;
}
