// SPDX-License-Identifier: GPL-2.0
/*
 * The page tables of arm64 and ppc64le.  Each layout is written out here as Linux's headers give
 * it, and tables of that layout are built for a few addresses.
 */
#include <endian.h>

#include "base/table.h"
#include "read/container/paging.h"
#include "read/container/vmcoreinfo.h"
#include "unit.h"

#define TOP UINT64_C(0x1000000)
#define TABLE_STRIDE UINT64_C(0x100000)

#define ARM64(page, built, size_offset)                                                      \
	"PAGESIZE=" #page "\nNUMBER(VA_BITS)=" #built "\nNUMBER(TCR_EL1_T1SZ)=" #size_offset \
	"\nNUMBER(kimage_voffset)=0xffffffe000000000\nSYMBOL(_stext)=ffffffe000010000"       \
	"\nSYMBOL(swapper_pg_dir)=ffffffe001000000\nNUMBER(PHYS_OFFSET)=0x40000000\n"
#define PPC64(page, radix)                                   \
	"PAGESIZE=" #page "\nNUMBER(RADIX_MMU)=" #radix "\n" \
	"SYMBOL(mmu_psize_defs)=1\nSYMBOL(swapper_pg_dir)=c000000001000000\n"

struct layout {
	const char *vmcoreinfo;
	u8 shifts[6]; /* the bit above the top index, and the lowest bit of each index */
	u64 address; /* one in the vmalloc area */
	u64 frame; /* the highest kind of physical address that it can map */
	u64 frame_in_entry;
};

#define LOW_FRAME UINT64_C(0x123450000), UINT64_C(0x123450000)
#define ARM64_VMALLOC UINT64_C(0xffffffd234560000)

static const struct layout layouts[] = {
	{ ARM64(4096, 39, 0x19), { 39, 30, 21, 12 }, ARM64_VMALLOC, LOW_FRAME },
	{ ARM64(4096, 48, 0x10), { 48, 39, 30, 21, 12 }, ARM64_VMALLOC, LOW_FRAME },
	{ ARM64(4096, 52, 0x10), { 48, 39, 30, 21, 12 }, ARM64_VMALLOC, LOW_FRAME },
	{ ARM64(4096, 52, 0xc),
	  { 52, 48, 39, 30, 21, 12 },
	  ARM64_VMALLOC,
	  0xb000123450000,
	  0x3000123450200 },
	{ ARM64(16384, 52, 0x11), { 47, 36, 25, 14 }, ARM64_VMALLOC, LOW_FRAME },
	{ ARM64(16384, 48, 0x10), { 48, 47, 36, 25, 14 }, ARM64_VMALLOC, LOW_FRAME },
	{ ARM64(16384, 52, 0xc),
	  { 52, 47, 36, 25, 14 },
	  ARM64_VMALLOC,
	  0x4000123450000,
	  0x123450100 },
	{ ARM64(65536, 42, 0x16), { 42, 29, 16 }, ARM64_VMALLOC, LOW_FRAME },
	{ ARM64(65536, 48, 0x10), { 48, 42, 29, 16 }, ARM64_VMALLOC, LOW_FRAME },
	{ ARM64(65536, 52, 0x10), { 52, 42, 29, 16 }, ARM64_VMALLOC, LOW_FRAME },
	{ ARM64(65536, 52, 0xc), { 52, 42, 29, 16 }, ARM64_VMALLOC, 0x9000123450000, 0x123459000 },
	{ PPC64(4096, 1), { 52, 39, 30, 21, 12 }, 0xc0080a1234560000, LOW_FRAME },
	{ PPC64(65536, 1), { 52, 39, 30, 21, 16 }, 0xc0080a1234560000, LOW_FRAME },
	{ PPC64(4096, 0), { 46, 37, 28, 21, 12 }, 0xc0003d1234560000, LOW_FRAME },
	{ PPC64(65536, 0), { 52, 44, 34, 24, 16 }, 0xc0080a1234560000, LOW_FRAME },
};

struct machine {
	struct memory memory;
	const struct layout *layout;
	struct paging paging;
	struct table entries; /* by physical address; all others are 0 */
	u64 missing; /* a table that cannot be read */
	u64 last_table;
	size_t levels;
};

static size_t read_entry(struct memory *memory, u64 address, void *buffer, size_t size)
{
	struct machine *machine = container_of(memory, struct machine, memory);

	memcpy(buffer, table_get(&machine->entries, address) ?: &(u64){ 0 }, sizeof(u64));
	return address - machine->missing < TABLE_STRIDE ? 0 : size;
}

static bool is_arm64(const struct machine *machine)
{
	return vmcoreinfo_arch(machine->layout->vmcoreinfo) == &arch_arm64;
}

static u64 *entry_for(struct machine *machine, u64 table, size_t level, u64 address)
{
	const u8 *shifts = machine->layout->shifts;
	u64 at = table +
		 (address << (64 - shifts[level]) >> (64 - shifts[level]) >> shifts[level + 1]) * 8;

	if (!table_get(&machine->entries, at))
		table_put(&machine->entries, at, xzalloc(sizeof(u64)));
	return table_get(&machine->entries, at);
}

/* Map @address with an entry at @leaf_level.  Returns the table that holds that entry. */
static u64 map(struct machine *machine, u64 address, u64 frame, size_t leaf_level)
{
	u64 table = TOP;

	for (size_t level = 0; level < leaf_level; level++) {
		u64 *entry = entry_for(machine, table, level, address);

		if (!*entry) {
			machine->last_table += TABLE_STRIDE;
			*entry = is_arm64(machine) ? machine->last_table | 0x1000000000000003 :
						     htobe64(machine->last_table | 1ULL << 63);
		}
		table = (is_arm64(machine) ? *entry : be64toh(*entry)) & 0xfffff000;
	}
	*entry_for(machine, table, leaf_level, address) =
		is_arm64(machine) ?
			frame | 0xe8000000000401 | (leaf_level + 1 == machine->levels) << 1 :
			htobe64(frame | 0xc00000000000018e);
	return table;
}

static void begin(struct machine *machine, const struct layout *layout)
{
	*machine = (struct machine){ { read_entry }, layout, .last_table = TOP };
	machine->levels = strnlen((const char *)layout->shifts, sizeof(layout->shifts)) - 1;
	assert_true(paging_init(&machine->paging, vmcoreinfo_arch(layout->vmcoreinfo),
				&machine->memory, layout->vmcoreinfo));
}

/* Returns the physical address, or else why there is none. */
static u64 translate(const struct machine *machine, u64 address)
{
	u64 physical;
	enum translation result = paging_translate(&machine->paging, address, &physical);

	return result == TRANSLATED ? physical : result;
}

static void pages_and_blocks_are_found(void **state UNUSED)
{
	for (const struct layout *layout = layouts; layout < layouts + ARRAY_SIZE(layouts);
	     layout++) {
		struct machine machine;
		u64 block, size;

		begin(&machine, layout);
		size = UINT64_C(1) << layout->shifts[machine.levels - 1];
		block = (layout->address & -size) + size;
		map(&machine, layout->address, layout->frame_in_entry, machine.levels - 1);
		map(&machine, block, 7 * size, machine.levels - 2);
		assert_int_equal(translate(&machine, layout->address + 0xabc),
				 layout->frame + 0xabc);
		assert_int_equal(translate(&machine, block + size - 1), 8 * size - 1);
		assert_int_equal(translate(&machine, layout->address + 0x10000), NOT_MAPPED);
		assert_int_equal(translate(&machine, layout->address ^ UINT64_C(1) << 55),
				 NOT_MAPPED);
		table_release(&machine.entries, free);
	}
}

static void a_missing_table_costs_only_what_lies_behind_it(void **state UNUSED)
{
	for (const struct layout *layout = layouts; layout < layouts + ARRAY_SIZE(layouts);
	     layout++) {
		u64 other = layout->address + (1 << 30), image = 0xc000000000abc000;
		struct machine machine;

		begin(&machine, layout);
		map(&machine, other, 0x50000, machine.levels - 1);
		machine.missing = map(&machine, layout->address, 0x60000, machine.levels - 1);
		assert_int_equal(translate(&machine, layout->address), TABLE_MISSING);
		assert_int_equal(translate(&machine, other), 0x50000);

		machine.missing = TOP;
		assert_int_equal(translate(&machine, other), TABLE_MISSING);
		if (is_arm64(&machine))
			image = 0xffffffe000abc000;
		assert_int_equal(translate(&machine, image), 0xabc000);
		table_release(&machine.entries, free);
	}
}

static void impossible_sizes_are_refused(void **state UNUSED)
{
	static const char *const texts[] = {
		ARM64(8192, 48, 0x10), ARM64(4096, 48, 0xc), ARM64(4096, 64, 0),
		ARM64(4096, 48, 0x40), ARM64(0, 48, 0x10),   PPC64(16384, 1),
	};
	struct paging paging;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		assert_false(paging_init(&paging, vmcoreinfo_arch(texts[i]), NULL, texts[i]));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pages_and_blocks_are_found),
		cmocka_unit_test(a_missing_table_costs_only_what_lies_behind_it),
		cmocka_unit_test(impossible_sizes_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
