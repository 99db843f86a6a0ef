// SPDX-License-Identifier: GPL-2.0
/* Decoding one instruction with Zydis, and classifying it as libipt would. */
#include "decode/instruction.h"

void instruction_init_decoder(ZydisDecoder *decoder, int bits)
{
	if (bits == 16)
		ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LEGACY_16, ZYDIS_STACK_WIDTH_16);
	else if (bits == 32)
		ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
	else
		ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
}

/* The classes are those of the SDM's table of change-of-flow instructions. */
static enum pt_insn_class classify(const ZydisDecodedInstruction *instruction)
{
	bool is_far = instruction->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;

	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		return is_far ? ptic_far_call : ptic_call;
	case ZYDIS_MNEMONIC_RET:
		return is_far ? ptic_far_return : ptic_return;
	case ZYDIS_MNEMONIC_JMP:
		return is_far ? ptic_far_jump : ptic_jump;
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_INTO:
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_VMCALL:
		return ptic_far_call;
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_SYSEXIT:
	case ZYDIS_MNEMONIC_SYSRET:
	case ZYDIS_MNEMONIC_UIRET:
	case ZYDIS_MNEMONIC_VMLAUNCH:
	case ZYDIS_MNEMONIC_VMRESUME:
		return ptic_far_return;
	case ZYDIS_MNEMONIC_PTWRITE:
		return ptic_ptwrite;
	/* Zydis counts these as branches, but PT reports a transaction's abort as an event. */
	case ZYDIS_MNEMONIC_XABORT:
	case ZYDIS_MNEMONIC_XBEGIN:
	case ZYDIS_MNEMONIC_XEND:
		return ptic_other;
	default:
		return instruction->meta.category == ZYDIS_CATEGORY_COND_BR ? ptic_cond_jump :
									      ptic_other;
	}
}

struct instruction instruction_decode_into(struct decoding *decoding, struct bytes code,
					   u64 address, int bits)
{
	const ZydisDecodedInstruction *decoded = &decoding->decoded;
	struct instruction found = { .next = address };

	instruction_init_decoder(&decoding->decoder, bits);
	if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoding->decoder, &decoding->context,
						      code.data, code.size, &decoding->decoded)))
		return found;
	found.length = decoded->length;
	found.class = classify(decoded);
	found.next += decoded->length;
	found.is_direct = found.class != ptic_other && decoded->raw.imm[0].is_relative;
	if (found.is_direct)
		found.next = (found.next + decoded->raw.imm[0].value.s) &
			     (bits == 64 ? UINT64_MAX : UINT32_MAX);
	return found;
}

struct instruction instruction_decode(struct bytes code, u64 address, int bits)
{
	struct decoding decoding;

	return instruction_decode_into(&decoding, code, address, bits);
}

const ZydisDecodedOperand *instruction_operands(struct decoding *decoding)
{
	memset(decoding->operands, 0, sizeof(decoding->operands));
	ZydisDecoderDecodeOperands(&decoding->decoder, &decoding->context, &decoding->decoded,
				   decoding->operands, decoding->decoded.operand_count);
	return decoding->operands;
}
