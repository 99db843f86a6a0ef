/* SPDX-License-Identifier: GPL-2.0 */
/* An instruction's mnemonic and operands, for which the decoder has no use.  Zydis finds them. */
#ifndef PTSNAP_DECODE_OPERANDS_H
#define PTSNAP_DECODE_OPERANDS_H

#include <Zydis/Zydis.h>

#include "base/bytes.h"

struct decoding {
	ZydisDecodedInstruction decoded;
	/* Entries past the last operand have the type ZYDIS_OPERAND_TYPE_UNUSED. */
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/*
 * Decode the instruction that starts @code.  @bits is 16, 32 or 64.  Returns false if it is
 * invalid, cut short, or newer than Zydis.
 */
bool operands_decode(struct decoding *decoding, struct bytes code, int bits);

#endif
