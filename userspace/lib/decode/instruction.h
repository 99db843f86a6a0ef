/* SPDX-License-Identifier: GPL-2.0 */
/* Decoding one x86 instruction: its length, its kind of branch and its target. */
#ifndef PTSNAP_DECODE_INSTRUCTION_H
#define PTSNAP_DECODE_INSTRUCTION_H

#include <Zydis/Zydis.h>
#include <intel-pt.h>

#include "base/bytes.h"

/* What following a trace needs to know of an instruction. */
struct instruction {
	size_t length; /* 0 if the bytes are invalid or cut short */
	u64 next; /* a direct branch's target; for anything else, the next instruction */
	enum pt_insn_class class;
	bool is_direct; /* a branch, conditional or not, whose target is in the instruction */
};

/* Zydis's own form of an instruction, for a caller that needs more. */
struct decoding {
	ZydisDecoder decoder;
	ZydisDecoderContext context;
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* In each of these, @bits is the execution mode: 16, 32 or 64. */
void instruction_init_decoder(ZydisDecoder *decoder, int bits);
struct instruction instruction_decode(struct bytes code, u64 address, int bits);
/* As instruction_decode(), but also fills in @decoding, except for its operands. */
struct instruction instruction_decode_into(struct decoding *decoding, struct bytes code,
					   u64 address, int bits);

/*
 * Decode the operands of @decoding, which is the slow part, and return its array of
 * them.  Entries past the last operand have the type ZYDIS_OPERAND_TYPE_UNUSED.
 */
const ZydisDecodedOperand *instruction_operands(struct decoding *decoding);

#endif
