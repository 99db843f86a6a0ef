// SPDX-License-Identifier: GPL-2.0
/* Instructions as text: by Zydis, spelt as Intel's XED spells them. */
#include <Zydis/Zydis.h>
#include <stdio.h>

#include "decode/disasm.h"

static const struct {
	ZydisFormatterProperty name;
	ZyanUPointer value;
} properties[] = {
	{ ZYDIS_FORMATTER_PROP_FORCE_SIZE, ZYAN_TRUE },
	{ ZYDIS_FORMATTER_PROP_FORCE_SCALE_ONE, ZYAN_TRUE },
	{ ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE },
	{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED },
	{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_RELATIVE, ZYDIS_PADDING_DISABLED },
	{ ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED },
	{ ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED },
	{ ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE },
};

static void init_decoder(ZydisDecoder *decoder, int bits)
{
	if (bits == 16)
		ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LEGACY_16, ZYDIS_STACK_WIDTH_16);
	else if (bits == 32)
		ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
	else
		ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
}

static size_t format(ZydisFormatterStyle style, struct bytes code, u64 address, int bits,
		     char *text, size_t size)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction instruction;
	char whole[DISASM_TEXT_SIZE];
	ZydisFormatter formatter;
	ZydisDecoder decoder;

	init_decoder(&decoder, bits);
	ZydisFormatterInit(&formatter, style);
	for (size_t i = 0; i < ARRAY_SIZE(properties); i++)
		ZydisFormatterSetProperty(&formatter, properties[i].name, properties[i].value);

	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code.data, code.size, &instruction,
					       operands)) ||
	    ZYAN_FAILED(ZydisFormatterFormatInstruction(&formatter, &instruction, operands,
							instruction.operand_count_visible, whole,
							sizeof(whole), address, NULL))) {
		snprintf(text, size, "(bad)");
		return 0;
	}
	snprintf(text, size, "%s", whole);
	return instruction.length;
}

size_t disassemble(struct bytes code, u64 address, int bits, char *text, size_t size)
{
	return format(ZYDIS_FORMATTER_STYLE_INTEL, code, address, bits, text, size);
}

size_t disassemble_att(struct bytes code, u64 address, int bits, char *text, size_t size)
{
	return format(ZYDIS_FORMATTER_STYLE_ATT, code, address, bits, text, size);
}
