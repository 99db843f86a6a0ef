/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The architectures whose vmcores are read.  All have 64 bits and are little-endian, so their
 * kernels' structures and ftrace's pages need no conversion.  Only x86-64 has PT.
 */
#ifndef PTSNAP_BASE_ARCH_H
#define PTSNAP_BASE_ARCH_H

#include <elf.h>

#include "base/bytes.h"

#define ARCH_NAMES "x86_64, aarch64 and ppc64le"

struct arch {
	u16 machine; /* as in an ELF header */
	const char *name; /* as "uname -m" prints it */
	const char *sign; /* a key of vmcoreinfo that only its kernels write; NULL for x86-64 */
	/* The indexes of registers in NT_PRSTATUS.  x86-64 has no @link. */
	u8 ip, sp, frame, link;
};

extern const struct arch arch_x86, arch_arm64, arch_ppc64;

/* Returns the architecture with that ELF @machine or that @name, or else NULL. */
const struct arch *arch_by_machine(u32 machine);
const struct arch *arch_by_name(const char *name);

/* The register at @index in the descriptor of a 64-bit NT_PRSTATUS, or 0 if it is cut short. */
u64 arch_register(struct bytes prstatus, u8 index);

#endif
