/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_DECODE_INSTRUCTION_H
#define PTSNAP_DECODE_INSTRUCTION_H

#include <Zydis/Zydis.h>

#include "base/bytes.h"

struct instruction {
	ZydisDecoder decoder;
	ZydisDecoderContext context;
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* Returns false unless @code starts with a whole instruction.  @bits is 16, 32 or 64. */
bool instruction_decode(struct instruction *instruction, struct bytes code, int bits);

/* Decodes them, which takes longer than the rest.  Those that it lacks are unused. */
const ZydisDecodedOperand *instruction_operands(struct instruction *instruction);

#endif
