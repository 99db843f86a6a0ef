// SPDX-License-Identifier: GPL-2.0
/* One instruction, as Zydis decodes it. */
#include "decode/instruction.h"

bool instruction_decode(struct instruction *instruction, struct bytes code, int bits)
{
	if (bits == 64)
		ZydisDecoderInit(&instruction->decoder, ZYDIS_MACHINE_MODE_LONG_64,
				 ZYDIS_STACK_WIDTH_64);
	else if (bits == 32)
		ZydisDecoderInit(&instruction->decoder, ZYDIS_MACHINE_MODE_LEGACY_32,
				 ZYDIS_STACK_WIDTH_32);
	else
		ZydisDecoderInit(&instruction->decoder, ZYDIS_MACHINE_MODE_LEGACY_16,
				 ZYDIS_STACK_WIDTH_16);
	return code.size &&
	       ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&instruction->decoder,
							  &instruction->context, code.data,
							  code.size, &instruction->decoded));
}

const ZydisDecodedOperand *instruction_operands(struct instruction *instruction)
{
	memset(instruction->operands, 0, sizeof(instruction->operands));
	ZydisDecoderDecodeOperands(&instruction->decoder, &instruction->context,
				   &instruction->decoded, instruction->operands,
				   instruction->decoded.operand_count);
	return instruction->operands;
}
