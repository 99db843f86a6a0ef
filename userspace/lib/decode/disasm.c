// SPDX-License-Identifier: GPL-2.0
/*
 * Disassembly.  Zydis does it, and its text is then respelt as Intel's XED has it,
 * so that "ptconvert ptxed" prints what Intel's ptxed does.
 */
#include <stdio.h>

#include "decode/disasm.h"
#include "decode/instruction.h"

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
	{ ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS, ZYDIS_SIGNEDNESS_UNSIGNED },
	{ ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE },
};

/* An instruction, and its text while that is being respelt. */
struct draft {
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	char text[DISASM_TEXT_SIZE];
};

/* Replace @length bytes at @at in the draft's text, unless the result might not fit. */
static void replace(struct draft *draft, char *at, size_t length, const char *with)
{
	char rest[DISASM_TEXT_SIZE];

	if (strlen(draft->text) + strlen(with) >= sizeof(draft->text))
		return;
	stpcpy(rest, at + length);
	stpcpy(stpcpy(at, with), rest);
}

/* Move the operands that XED shows to the front, with XED's sizes.  Returns their number. */
static u8 choose_operands(struct draft *draft)
{
	ZydisInstructionCategory category = draft->instruction.meta.category;
	u8 count = 0;

	if (category == ZYDIS_CATEGORY_PREFETCH || category == ZYDIS_CATEGORY_PREFETCHWT1)
		draft->operands[0].size = 512;
	/* Zydis 4.1 gives a size to an address that is only computed. */
	if (draft->instruction.mnemonic == ZYDIS_MNEMONIC_LEA)
		draft->operands[1].size = 0;
	if (category != ZYDIS_CATEGORY_STRINGOP)
		return draft->instruction.operand_count_visible;

	for (size_t i = 0; i < draft->instruction.operand_count; i++) {
		if (draft->operands[i].type != ZYDIS_OPERAND_TYPE_MEMORY)
			continue;
		draft->operands[count] = draft->operands[i];
		draft->operands[count].id = count;
		/* XED omits a string operation's ES.  Zydis omits only DS. */
		if (draft->operands[count].mem.segment == ZYDIS_REGISTER_ES)
			draft->operands[count].mem.segment = ZYDIS_REGISTER_DS;
		draft->operands[count++].visibility = ZYDIS_OPERAND_VISIBILITY_EXPLICIT;
	}
	return count;
}

/* XED writes "ptr" even before a memory operand that has no size. */
static void respell_intel(struct draft *draft)
{
	char *operand = strchr(draft->text, '[');

	if (!operand || strstr(draft->text, "ptr "))
		return;
	while (operand > draft->text && operand[-1] != ' ')
		operand--;
	replace(draft, operand, 0, "ptr ");
}

/* XED gives a size suffix to instructions that use the stack, and two spaces after any suffix. */
static void respell_att(struct draft *draft)
{
	const char *mnemonic = ZydisMnemonicGetString(draft->instruction.mnemonic);
	ZydisInstructionCategory category = draft->instruction.meta.category;
	u8 width = draft->instruction.operand_width;
	char *end = strstr(draft->text, mnemonic);

	if (!end)
		return;
	end += strlen(mnemonic);
	if ((!*end || *end == ' ') &&
	    (category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_PUSH ||
	     category == ZYDIS_CATEGORY_POP || draft->instruction.mnemonic == ZYDIS_MNEMONIC_RET ||
	     draft->instruction.mnemonic == ZYDIS_MNEMONIC_LEAVE))
		replace(draft, end, 0, width == 64 ? "q" : width == 32 ? "l" : "w");
	if (*end && end[0] != ' ' && end[1] == ' ')
		replace(draft, end + 1, 0, " ");
}

static void respell(struct draft *draft, ZydisFormatterStyle style)
{
	char *mask;

	while ((mask = strstr(draft->text, " {")))
		replace(draft, mask, 1, "");
	if (!strcmp(draft->text, "nop") &&
	    draft->instruction.attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE)
		replace(draft, draft->text, 0, "data16 ");
	if (style == ZYDIS_FORMATTER_STYLE_ATT)
		respell_att(draft);
	else
		respell_intel(draft);
}

static bool write_draft(struct draft *draft, ZydisFormatterStyle style, u64 address)
{
	ZydisFormatter formatter;

	ZydisFormatterInit(&formatter, style);
	for (size_t i = 0; i < ARRAY_SIZE(properties); i++)
		ZydisFormatterSetProperty(&formatter, properties[i].name, properties[i].value);
	draft->instruction.operand_count_visible = choose_operands(draft);
	return ZYAN_SUCCESS(
		ZydisFormatterFormatInstruction(&formatter, &draft->instruction, draft->operands,
						draft->instruction.operand_count_visible,
						draft->text, sizeof(draft->text), address, NULL));
}

static size_t format(ZydisFormatterStyle style, struct bytes code, u64 address, int bits,
		     char *text, size_t size)
{
	ZydisDecoder decoder;
	struct draft draft;

	instruction_init_decoder(&decoder, bits);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code.data, code.size, &draft.instruction,
					       draft.operands)) ||
	    !write_draft(&draft, style, address)) {
		snprintf(text, size, "(bad)");
		return 0;
	}
	respell(&draft, style);
	snprintf(text, size, "%s", draft.text);
	return draft.instruction.length;
}

size_t disassemble(struct bytes code, u64 address, int bits, char *text, size_t size)
{
	return format(ZYDIS_FORMATTER_STYLE_INTEL, code, address, bits, text, size);
}

size_t disassemble_att(struct bytes code, u64 address, int bits, char *text, size_t size)
{
	return format(ZYDIS_FORMATTER_STYLE_ATT, code, address, bits, text, size);
}
