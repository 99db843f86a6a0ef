// SPDX-License-Identifier: GPL-2.0
#include "decode/operands.h"

bool operands_decode(struct decoding *decoding, struct bytes code, int bits)
{
	ZydisDecoder decoder;

	if (bits == 16)
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_16, ZYDIS_STACK_WIDTH_16);
	else if (bits == 32)
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
	else
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	memset(decoding->operands, 0, sizeof(decoding->operands));
	return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data, code.size,
						   &decoding->decoded, decoding->operands));
}
