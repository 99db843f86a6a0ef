// SPDX-License-Identifier: GPL-2.0
#include "decode/operands.h"
#include "values/operation.h"

#define STATUS_FLAGS                                                                 \
	(ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF | \
	 ZYDIS_CPUFLAG_OF)

/* Returns the general register that @reg is part of, or NO_REGISTER. */
static u8 general_of(ZydisRegister reg)
{
	reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	return reg >= ZYDIS_REGISTER_RAX && reg <= ZYDIS_REGISTER_R15 ? reg - ZYDIS_REGISTER_RAX :
									NO_REGISTER;
}

static void take_register(struct operand *operand, ZydisRegister reg)
{
	ZydisRegisterClass class = ZydisRegisterGetClass(reg);

	operand->reg = ZydisRegisterGetId(reg);
	if (general_of(reg) != NO_REGISTER) {
		operand->type = OPERAND_GENERAL;
		operand->reg = general_of(reg);
		operand->bits = ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, reg);
		operand->shift = reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH ? 8 : 0;
	} else if (class == ZYDIS_REGCLASS_XMM || class == ZYDIS_REGCLASS_YMM ||
		   class == ZYDIS_REGCLASS_ZMM) {
		operand->type = OPERAND_VECTOR;
		operand->bits = ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, reg);
	} else {
		operand->type = class == ZYDIS_REGCLASS_MASK ? OPERAND_MASK : OPERAND_OTHER;
	}
}

static void take_memory(struct operand *operand, const ZydisDecodedInstruction *decoded,
			const ZydisDecodedOperandMem *memory, u64 next)
{
	bool is_accessed = memory->type == ZYDIS_MEMOP_TYPE_MEM ||
			   memory->type == ZYDIS_MEMOP_TYPE_VSIB;

	operand->type = is_accessed ? OPERAND_MEMORY : OPERAND_ADDRESS;
	operand->reg = general_of(memory->base);
	operand->index = general_of(memory->index);
	operand->scale = memory->scale;
	operand->is_scattered = memory->type == ZYDIS_MEMOP_TYPE_VSIB;
	operand->is_address32 = decoded->address_width == 32;
	operand->number = memory->disp.value;
	if (memory->base == ZYDIS_REGISTER_RIP || memory->base == ZYDIS_REGISTER_EIP)
		operand->number += next;
	if (is_accessed && memory->segment == ZYDIS_REGISTER_FS)
		operand->segment = SEGMENT_FS;
	if (is_accessed && memory->segment == ZYDIS_REGISTER_GS)
		operand->segment = SEGMENT_GS;
}

static bool is_left_out(const ZydisDecodedOperand *operand)
{
	ZydisRegisterClass class;

	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return false;
	class = ZydisRegisterGetClass(operand->reg.value);
	return class == ZYDIS_REGCLASS_FLAGS || class == ZYDIS_REGCLASS_IP ||
	       operand->encoding == ZYDIS_OPERAND_ENCODING_MASK;
}

static struct operand operand_of(const ZydisDecodedInstruction *decoded,
				 const ZydisDecodedOperand *given, u64 next)
{
	struct operand operand = {
		.type = OPERAND_OTHER,
		.index = NO_REGISTER,
		.reads = given->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
		.writes = given->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
		.is_conditional = given->actions & ZYDIS_OPERAND_ACTION_CONDWRITE,
		.is_hidden = given->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN,
		.bits = given->size,
	};

	if (given->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		take_register(&operand, given->reg.value);
	} else if (given->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		take_memory(&operand, decoded, &given->mem, next);
	} else if (given->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		operand.type = OPERAND_IMMEDIATE;
		operand.number = given->imm.value.u + (given->imm.is_relative ? next : 0);
	}
	return operand;
}

void operation_decode(struct operation *operation, struct bytes code, u64 address)
{
	struct decoding decoding;
	const ZydisDecodedInstruction *decoded = &decoding.decoded;
	const ZydisAccessedFlags *flags;

	memset(operation, 0, sizeof(*operation));
	if (!operands_decode(&decoding, code, 64))
		return;
	flags = decoded->cpu_flags;
	operation->mnemonic = decoded->mnemonic;
	operation->category = decoded->meta.category;
	operation->opcode = decoded->opcode;
	operation->bits = decoded->operand_width;
	operation->is_legacy = decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
	operation->broadcasts = decoded->avx.broadcast.mode && !decoded->avx.broadcast.is_static;
	operation->repeats = decoded->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE |
						    ZYDIS_ATTRIB_HAS_REPNE);
	operation->is_far = decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
	operation->changes_flags =
		flags &&
		((flags->modified | flags->set_0 | flags->set_1 | flags->undefined) & STATUS_FLAGS);
	if (decoded->avx.mask.reg != ZYDIS_REGISTER_NONE)
		operation->mask = ZydisRegisterGetId(decoded->avx.mask.reg);
	for (int i = 0; i < decoded->operand_count && i < MAX_OPERANDS; i++)
		if (!is_left_out(&decoding.operands[i]))
			operation->operands[operation->count++] =
				operand_of(decoded, &decoding.operands[i],
					   address + decoded->length);
}

const char *operand_register_name(const struct operand *operand)
{
	/* Zydis has AH to BH between BL and SPL. */
	int byte = operand->reg + (operand->shift || operand->reg >= RSP ? 4 : 0);

	switch (operand->bits) {
	case 8:
		return ZydisRegisterGetString(ZYDIS_REGISTER_AL + byte);
	case 16:
		return ZydisRegisterGetString(ZYDIS_REGISTER_AX + operand->reg);
	case 32:
		return ZydisRegisterGetString(ZYDIS_REGISTER_EAX + operand->reg);
	default:
		return ZydisRegisterGetString(ZYDIS_REGISTER_RAX + operand->reg);
	}
}
