/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_DECODE_INSTRUCTION_H
#define PTSNAP_DECODE_INSTRUCTION_H

#include <Zydis/Zydis.h>
#include <intel-pt.h>

#include "base/bytes.h"

/* An instruction, as far as it matters to PT. */
struct instruction {
	size_t length; /* 0 if there is no whole instruction */
	u64 next; /* where a direct branch goes if it is taken; else the next in memory */
	enum pt_insn_class class;
	bool is_direct;
};

/* All else that Zydis knows of it. */
struct decoding {
	ZydisDecoder decoder;
	ZydisDecoderContext context;
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* @bits is 16, 32 or 64. */
void instruction_init_decoder(ZydisDecoder *decoder, int bits);
struct instruction instruction_decode(struct bytes code, u64 address, int bits);
struct instruction instruction_decode_into(struct decoding *decoding, struct bytes code,
					   u64 address, int bits);

/* Decodes them, which takes longer than the rest.  Those that it lacks are unused. */
const ZydisDecodedOperand *instruction_operands(struct decoding *decoding);

#endif
