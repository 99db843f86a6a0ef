/* SPDX-License-Identifier: GPL-2.0 */
/* What value recovery needs to know of a 64-bit instruction: a small form of Zydis's answer. */
#ifndef PTSNAP_VALUES_OPERATION_H
#define PTSNAP_VALUES_OPERATION_H

#include <Zydis/Zydis.h>

#include "base/bytes.h"

/* The general registers, in the order of their encoding. */
enum general_register {
	RAX,
	RCX,
	RDX,
	RBX,
	RSP,
	RBP,
	RSI,
	RDI,
	R8,
	R9,
	R10,
	R11,
	NR_GENERAL = 16,
	NO_REGISTER = 0xff,
};

enum operand_type {
	OPERAND_NONE,
	OPERAND_GENERAL,
	OPERAND_VECTOR,
	OPERAND_MASK, /* one of AVX-512's k registers */
	OPERAND_MEMORY,
	OPERAND_ADDRESS, /* it is computed and not accessed, as by LEA */
	OPERAND_IMMEDIATE,
	OPERAND_OTHER, /* a register that is not followed */
};

enum segment {
	SEGMENT_FLAT,
	SEGMENT_FS,
	SEGMENT_GS,
};

struct operand {
	u8 type; /* an enum operand_type */
	u8 reg; /* for memory, the base or NO_REGISTER */
	u8 shift; /* 8 for AH, CH, DH and BH */
	u8 index; /* or NO_REGISTER */
	u8 scale;
	u8 segment; /* an enum segment */
	bool reads : 1;
	bool writes : 1;
	bool is_conditional : 1; /* it may be left as it was */
	bool is_hidden : 1; /* a disassembler does not show it */
	bool is_scattered : 1; /* its index is a vector */
	bool is_address32 : 1;
	u32 bits;
	u64 number; /* an immediate, a branch's target, or a displacement with any RIP added */
};

#define MAX_OPERANDS 10

struct operation {
	u16 mnemonic; /* ZYDIS_MNEMONIC_INVALID if Zydis does not know the instruction */
	u8 category; /* a ZydisInstructionCategory */
	u8 opcode; /* its last byte, which holds any condition code */
	u8 bits; /* the operand size */
	u8 mask; /* the k register that masks the result, or 0 */
	u8 count; /* of operands.  The flags, RIP and @mask are not among them. */
	bool is_legacy : 1; /* it leaves the upper part of a vector register alone */
	bool broadcasts : 1;
	bool repeats : 1; /* it is a string instruction with a REP prefix */
	bool is_far : 1;
	bool changes_flags : 1;
	struct operand operands[MAX_OPERANDS];
};

void operation_decode(struct operation *operation, struct bytes code, u64 address);

/* The name of the part of a general register that @operand is, such as "eax". */
const char *operand_register_name(const struct operand *operand);

/* The number that DWARF gives a general register. */
static inline u8 dwarf_register_number(unsigned int reg)
{
	static const u8 first[] = { 0, 2, 1, 3, 7, 6, 4, 5 };

	return reg < R8 ? first[reg] : reg;
}

static inline u64 mask_of_bits(unsigned int bits)
{
	return bits >= 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
}

static inline int64_t sign_extend(u64 value, unsigned int bits)
{
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

#endif
