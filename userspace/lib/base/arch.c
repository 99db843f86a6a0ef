// SPDX-License-Identifier: GPL-2.0
#include "base/arch.h"

/* The offset of pr_reg in a 64-bit struct elf_prstatus */
#define PRSTATUS_REGISTERS 112

const struct arch arch_x86 = { EM_X86_64, "x86_64", NULL, 16, 19, 4 };
const struct arch arch_arm64 = { EM_AARCH64, "aarch64", "NUMBER(kimage_voffset)", 32, 31, 29, 30 };
/* Its frames are chained through the stack pointer itself. */
const struct arch arch_ppc64 = { EM_PPC64, "ppc64le", "SYMBOL(mmu_psize_defs)", 32, 1, 1, 36 };

static const struct arch *const arches[] = { &arch_x86, &arch_arm64, &arch_ppc64 };

const struct arch *arch_by_machine(u32 machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(arches); i++)
		if (arches[i]->machine == machine)
			return arches[i];
	return NULL;
}

const struct arch *arch_by_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(arches); i++)
		if (!strcmp(arches[i]->name, name))
			return arches[i];
	return NULL;
}

u64 arch_register(struct bytes prstatus, u8 index)
{
	return bytes_number_at(prstatus, PRSTATUS_REGISTERS + index * sizeof(u64), sizeof(u64));
}
